import { certifiedByJob, NS, object, PEM, rule } from '../release';

const annotated =
  (annotations, edit = (_r) => {}) =>
  (r) => {
    r.webhooks.metadata.annotations = annotations;
    edit(r);
  };
const mayWrite = (name) => (r) => {
  r.remove(r.certificate);
  r.clusterRole.rules.push(
    rule('admissionregistration.k8s.io', 'validatingwebhookconfigurations', 'patch', { resourceNames: [name] }),
  );
};
const converting = (caBundle?) => (r) => {
  const clientConfig = { service: { name: 'gears', namespace: NS }, caBundle };
  r.crd.spec.conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
};
const inSpec = (fields) => (r) => Object.assign(r.certificate.spec, fields);
const fromSecret = { 'cert-manager.io/inject-ca-from-secret': `${NS}/ca` };
const fromOpenShift = { 'service.beta.openshift.io/inject-cabundle': 'true' };
const servedByOpenShift = (name) => (r) =>
  (r.service.metadata.annotations = { 'service.beta.openshift.io/serving-cert-secret-name': name });
const apiService = (spec) => (r) =>
  r.add({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1.x.example.com' },
    spec: { service: { name: 'gears', namespace: NS }, ...spec },
  });
const mountedAt =
  (path, ...args) =>
  (r) => {
    r.container.volumeMounts[0].mountPath = path;
    r.container.args.push(...args);
  };

/** A CA of its own signs the serving certificate, and the CA is what gets injected. */
const chained =
  (edit = (_r) => {}) =>
  (r) => {
    r.add(
      object('cert-manager.io/v1', 'Certificate', 'ca', {
        spec: { isCA: true, commonName: 'ca', secretName: 'ca', issuerRef: { name: 'gears' } },
      }),
      object('cert-manager.io/v1', 'Issuer', 'ca', { spec: { ca: { secretName: 'ca' } } }),
    );
    r.certificate.spec.issuerRef.name = 'ca';
    r.webhooks.metadata.annotations = { 'cert-manager.io/inject-ca-from': `${NS}/ca` };
    edit(r);
  };

export default {
  'ca-bundle-missing': {
    error: {
      'no annotation': annotated({}),
      'a right on another configuration': annotated({}, mayWrite('other')),
      'a conversion': converting(),
      'an aggregated API': apiService({}),
      "only cert-manager's injector may write it": annotated({}, (r) => {
        r.remove(r.certificate);
        r.addPods('cert-manager-cainjector').serviceAccountName = 'injector';
        r.add({
          ...r.clusterBinding,
          metadata: { name: 'injector' },
          roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
          subjects: [{ kind: 'ServiceAccount', name: 'injector', namespace: NS }],
        });
      }),
      'a Job that patches another configuration': certifiedByJob('--webhook-name=other'),
    },
    silent: {
      'an operator that injects its own': annotated({}, mayWrite('gears')),
      'a bundle that is given': annotated({}, (r) => (r.webhook.clientConfig.caBundle = PEM)),
      "OpenShift's annotation": annotated(fromOpenShift),
      'a Job that patches this configuration': certifiedByJob('--webhook-name=gears'),
      'a Job that takes the name from a variable': certifiedByJob('--webhook-name=$(NAME)'),
    },
  },
  'ca-bundle-placeholder': {
    warning: {
      'on a CRD': converting('Cg=='),
      'a newline': (r) => (r.webhook.clientConfig.caBundle = 'Cg=='),
      'a real one beside injection': (r) => (r.webhook.clientConfig.caBundle = PEM),
    },
    silent: { 'a real one that nothing overwrites': annotated({}, (r) => (r.webhook.clientConfig.caBundle = PEM)) },
  },
  'ca-injection-dangling': {
    error: {
      'a namespace that was not replaced': annotated({ 'cert-manager.io/inject-ca-from': 'system/gears' }),
      'no namespace': annotated({ 'cert-manager.io/inject-ca-from': 'gears' }),
      'a Secret that nothing creates': annotated(fromSecret),
      'a Secret that does not allow it': annotated(fromSecret, (r) => r.add(object('v1', 'Secret', 'ca'))),
      'a Service that asks OpenShift for nothing': annotated(fromOpenShift),
    },
    silent: {
      'a Secret that the operator creates': annotated(fromSecret, (r) =>
        r.role.rules.push(rule('', 'secrets', 'create')),
      ),
      'a leftover on a CRD without conversion': (r) =>
        (r.crd.metadata.annotations['cert-manager.io/inject-ca-from'] = 'system/gone'),
      'a Service that asks OpenShift': annotated(fromOpenShift, servedByOpenShift('gears-tls')),
    },
  },
  'certificate-not-mounted': {
    error: {
      'a flag that looks elsewhere': (r) => r.container.args.push('--cert-dir=/tmp/certs'),
      'another Secret': inSpec({ secretName: 'other' }),
      'a volume that no container mounts': (r) => r.container.volumeMounts.shift(),
      'a leaf that the injected CA did not sign': chained((r) => (r.certificate.spec.issuerRef.name = 'gears')),
      "another Secret than OpenShift's": annotated(fromOpenShift, servedByOpenShift('other')),
      'a slip in the usual folder': mountedAt('/tmp/k8s-webhook-server/serving-cert'),
      "a flag that misses a Job's certificate": annotated(
        {},
        mountedAt('/certs', '--validating-webhook-certificate=/tls/cert'),
      ),
    },
    silent: {
      'a flag that looks in the mount': (r) => r.container.args.push('--tls-cert-file=/certs/tls.crt'),
      'a leaf of the injected CA': chained(),
      'a Secret that is read through the API': (r) => {
        r.container.volumeMounts.shift();
        r.container.args.push('--tls-secret=gears-tls');
      },
      'the usual folder': mountedAt('/tmp/k8s-webhook-server/serving-certs/'),
      "a folder of the program's own": mountedAt('/app/k8s-webhook-server/serving-certs'),
      'an unusual folder that a flag names': mountedAt(
        '/tmp/k8s-webhook-server/serving-cert',
        '--keys=/tmp/k8s-webhook-server/serving-cert',
      ),
      'a server that makes its own certificate, and mounts a CA': annotated({}, (r) => {
        r.pod.volumes[0].secret.secretName = 'company-ca';
        r.container.args.push('--cert-dir=/tmp');
      }),
    },
  },
  'certificate-name-mismatch': {
    error: {
      'another namespace': inSpec({ dnsNames: ['gears.system.svc'] }),
      'only the long form': inSpec({ dnsNames: [`gears.${NS}.svc.cluster.local`] }),
      'the leaf of an injected CA': chained(inSpec({ dnsNames: ['other'] })),
    },
    silent: { 'a wildcard': inSpec({ dnsNames: [`*.${NS}.svc`] }), 'a CA without names': chained() },
  },
  'certificate-issuer-missing': {
    error: {
      'an Issuer that is gone': (r) => r.remove(r.issuer),
      'the wrong kind': inSpec({ issuerRef: { name: 'gears', kind: 'ClusterIssuer' } }),
    },
    warning: { 'a CA without its Secret': (r) => (r.issuer.spec = { ca: { secretName: 'gone' } }) },
    info: { "the cluster's issuer": inSpec({ issuerRef: { name: 'company', kind: 'ClusterIssuer' } }) },
    silent: {
      'an external kind of issuer': inSpec({ issuerRef: { name: 'a', kind: 'Issuer', group: 'example.com' } }),
      'a whole chain': chained(),
    },
  },
  'certificate-invalid': {
    error: {
      'a common name of 65 bytes': inSpec({ commonName: 'a'.repeat(65) }),
      days: inSpec({ duration: '90d' }),
      'no identity': inSpec({ dnsNames: [] }),
    },
    silent: { 'a common name of 64 bytes': inSpec({ commonName: 'a'.repeat(64), duration: '2160h0m' }) },
  },
  'apiservice-skips-tls': {
    warning: { 'verification off': apiService({ insecureSkipTLSVerify: true }) },
    silent: { 'a CA': apiService({ caBundle: PEM, insecureSkipTLSVerify: false }) },
  },
};
