import { NS, object } from '../release';

const NAME = 'kubernetes.io/metadata.name';
const onPods =
  (fields = {}, edit = (_r) => {}) =>
  (r) => {
    Object.assign(
      r.webhook,
      { rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }] },
      fields,
    );
    edit(r);
  };
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const inRule = (fields) => (r) => Object.assign(r.webhook.rules[0], fields);
const converting = (service) => (r) =>
  (r.crd.spec.conversion = {
    strategy: 'Webhook',
    webhook: { conversionReviewVersions: ['v1'], clientConfig: { service: { namespace: NS, ...service } } },
  });
const apiService = (spec) => (r) =>
  r.add({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name: 'v1.x.example.com' }, spec });
const policy =
  (...ingress) =>
  (r) =>
    r.add(
      object('networking.k8s.io/v1', 'NetworkPolicy', `policy-${r.objects.length}`, {
        spec: { podSelector: {}, ingress },
      }),
    );

const retired = (matchPolicy) => (r) => {
  r.crd.spec.versions.push({ ...r.crd.spec.versions[0], name: 'v0', served: false, storage: false });
  r.webhook.rules[0].apiVersions = ['v0'];
  r.webhook.matchPolicy = matchPolicy;
};
const servingOn =
  (port, ...args) =>
  (r) => {
    r.container.ports[0].containerPort = port;
    r.container.args.push(...args);
  };
const aggregatedOn =
  (port, ...args) =>
  (r) => {
    servingOn(port, ...args)(r);
    r.remove(r.webhooks);
    apiService({ service: { name: 'gears', namespace: NS } })(r);
  };
const withOwnCertificate = (ports) => (pod) => {
  pod.volumes = [{ name: 'certs', secret: { secretName: 'peers' } }];
  Object.assign(pod.containers[0], { ports, volumeMounts: [{ name: 'certs', mountPath: '/peers' }] });
};
const selecting =
  (name, edit = (_pod) => {}) =>
  (r) => {
    edit(r.addPods(name));
    r.service.spec.selector = { app: name };
    r.service.spec.ports[0].targetPort = 9443;
  };
const onIngresses = (...apiVersions) =>
  inRule({ apiGroups: ['networking.k8s.io'], apiVersions, resources: ['ingresses'] });

export default {
  'webhook-service-missing': {
    error: {
      'a Service that is gone': (r) => r.remove(r.service),
      'a namespace that was not replaced': (r) => (r.webhook.clientConfig.service.namespace = 'system'),
      'a conversion': converting({ name: 'other' }),
      'an aggregated API': apiService({ service: { name: 'other', namespace: NS } }),
    },
    warning: {
      'CRDs in a file of their own': (r) => {
        converting({ name: 'gears' })(r);
        r.objects.splice(0, Infinity, r.crd);
      },
    },
    silent: {
      'a URL': (r) => (r.webhook.clientConfig = { url: 'https://example.com' }),
      'a local API': apiService({}),
    },
  },
  'webhook-port-missing': {
    error: {
      'a Service that lacks 443': (r) => (r.service.spec.ports[0].port = 9443),
      'a conversion': converting({ name: 'gears', port: 8443 }),
      'a port for UDP': (r) => (r.service.spec.ports[0].protocol = 'UDP'),
    },
    silent: {
      'another port on both sides': (r) => (r.service.spec.ports[0].port = r.webhook.clientConfig.service.port = 9443),
      'UDP beside TCP': (r) => r.service.spec.ports.unshift({ name: 'quic', port: 443, protocol: 'UDP' }),
    },
  },
  'webhook-port-not-served': {
    error: {
      "the probe's port": (r) => (r.service.spec.ports[0].targetPort = 'health'),
      'a flag that names another port': (r) => r.container.args.push('--webhook-port=10250'),
      'a number that neither flag nor container has': (r) => {
        r.container.args.push('--secure-port=9443');
        r.service.spec.ports[0].targetPort = 9444;
      },
      'a flag that names another address': servingOn(8443, '--validating-webhook=:9443'),
      'a main port to which nothing leads': servingOn(8443, '--port=9443'),
      'a main port that is not for metrics': servingOn(10250, '--port=10251', '--metrics-addr=:8080'),
      'an aggregated API on another port': aggregatedOn(10250, '--secure-port=4443'),
      'a mounted file that names another port': (r) => (r.settings.data.file = 'webhook-port: 8443\n'),
      "a manager's configuration that names another port": (r) => (r.settings.data.file = 'webhook:\n  port: 8443\n'),
      'pods that have neither the port nor the certificate': selecting('agent'),
      'pods with other ports and another certificate': selecting(
        'agent',
        withOwnCertificate([{ containerPort: 7946 }]),
      ),
      'a number other than the usual one, which the container declares': (r) =>
        (r.service.spec.ports[0].targetPort = 8443),
    },
    warning: {
      'a number that the container does not declare': (r) => {
        servingOn(8443)(r);
        r.service.spec.ports[0].targetPort = 9444;
      },
      '443, which an older program may have built in': (r) => (r.service.spec.ports[0].targetPort = 443),
      'another main port beside the usual one': servingOn(9443, '--port=8443'),
    },
    silent: {
      'the usual port, not declared': (r) => {
        r.container.ports.shift();
        r.service.spec.ports[0].targetPort = 9443;
      },
      'a flag that agrees': (r) => r.container.args.push('--webhook-port', '9443', '--port=8080'),
      'a main port that is declared for something else': servingOn(8443, '--port=8081'),
      'a main port for plain HTTP': servingOn(8443, '--port=8080', '--metrics-addr=:9090'),
      'an aggregated API beside webhooks': aggregatedOn(8082, '--webhook-port=9443'),
      'a webhook that the program calls': servingOn(8443, '--admission-webhook=https://example.com:9443'),
      'a mounted file that agrees': (r) => (r.settings.data.file = 'webhook-port: 9443\n'),
      'a flag that overrides the file': (r) => {
        r.settings.data.file = 'webhook-port: 8443\n';
        r.container.args.push('--webhook-port=$(PORT)');
      },
      'a webhook server that declares nothing': selecting('webhook'),
      'a second server that declares no ports': selecting('agent', withOwnCertificate([])),
    },
  },
  'webhook-blocked-by-network-policy': {
    warning: {
      'a policy that denies all': policy(),
      "a policy that names the Service's port": policy({ ports: [{ port: 443 }] }),
    },
    silent: {
      "a policy that names the pod's port": policy({ ports: [{ port: 'webhook' }] }),
      'a second policy that opens it': (r) =>
        [policy(), policy({ ports: [{ port: 9000, endPort: 9999 }] })].forEach((edit) => edit(r)),
    },
  },
  'webhook-blocks-own-pods': {
    error: {
      'no selector and no failurePolicy': onPods(),
      'a selector that spares only kube-system': onPods({ namespaceSelector: where(NAME, 'NotIn', 'kube-system') }),
      'an opt-out label that its namespace lacks': onPods({ namespaceSelector: where('skip', 'DoesNotExist') }),
      wildcards: inRule({ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*'] }),
    },
    warning: {
      'an opt-out label, and no Namespace to look at': onPods(
        { namespaceSelector: where('skip', 'DoesNotExist') },
        (r) => r.remove(r.namespace),
      ),
    },
    silent: {
      'its namespace left out': onPods({ namespaceSelector: where(NAME, 'NotIn', NS) }),
      'its pods left out': onPods({ objectSelector: where('app', 'NotIn', 'gears') }),
      'its namespace labelled': onPods(
        { namespaceSelector: where('skip', 'DoesNotExist') },
        (r) => (r.namespace.metadata.labels = { skip: '' }),
      ),
      'failing open': onPods({ failurePolicy: 'Ignore' }),
      'a CEL condition': onPods({ matchConditions: [{ name: 'a', expression: 'has(object.metadata.annotations)' }] }),
      'only a subresource': inRule({ apiGroups: [''], resources: ['pods/eviction'] }),
    },
  },
  'webhook-blocks-system-pods': {
    warning: { 'only its own namespace left out': onPods({ namespaceSelector: where(NAME, 'NotIn', NS) }) },
    silent: {
      'kube-system left out': onPods({ namespaceSelector: where(NAME, 'NotIn', 'kube-system') }),
      'pods that opt in': onPods({ objectSelector: { matchLabels: { inject: 'true' } } }),
    },
  },
  'webhook-version-unserved': {
    error: {
      'a version that the CRD lacks': inRule({ apiVersions: ['v1beta1'] }),
      'a retired version, matched exactly': retired('Exact'),
      'a built-in version that is removed': onIngresses('v1beta1'),
    },
    warning: { 'a retired version, reached by conversion': retired(undefined) },
    silent: {
      'one served version among others': inRule({ apiVersions: ['v1beta1', 'v1'] }),
      'any version': inRule({ apiVersions: ['*'] }),
      'a removed version beside the present one': onIngresses('v1beta1', 'v1'),
      'a removed version, with a rule for the present one': (r) => {
        onIngresses('v1beta1')(r);
        r.webhook.rules.push({ ...r.webhook.rules[0], apiVersions: ['v1'] });
      },
    },
  },
  'webhook-rule-matches-nothing': {
    error: {
      'a singular': inRule({ resources: ['gear'] }),
      'a resource that the group lacks': inRule({ resources: ['levers'] }),
      'a slip in the group': inRule({ apiGroups: ['cheked.example.com'] }),
      'a built-in kind in the wrong group': inRule({ apiGroups: [''], resources: ['deployments'] }),
      'the wrong scope': inRule({ scope: 'Cluster' }),
    },
    warning: { 'one more resource than the release has': inRule({ resources: ['gears', 'levers'] }) },
    silent: {
      "another project's kind": inRule({ apiGroups: ['other.example.org'] }),
      'a subresource': inRule({ resources: ['gears/status'] }),
    },
  },
  'webhook-invalid': {
    refused: {
      'both a Service and a URL': (r) => (r.webhook.clientConfig.url = 'https://example.com'),
      'no known review version': (r) => (r.webhook.admissionReviewVersions = ['v2']),
      'a star among operations': inRule({ operations: ['*', 'CREATE'] }),
      'no resources': inRule({ resources: [] }),
    },
    accepted: { 'a star beside a subresource': inRule({ resources: ['*', 'gears/status'] }) },
  },
};
