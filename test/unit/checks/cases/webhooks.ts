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
    },
    silent: {
      'another port on both sides': (r) => (r.service.spec.ports[0].port = r.webhook.clientConfig.service.port = 9443),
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
    },
    warning: { 'a number that the container does not declare': (r) => (r.service.spec.ports[0].targetPort = 9444) },
    silent: {
      'the usual port, not declared': (r) => {
        r.container.ports.shift();
        r.service.spec.ports[0].targetPort = 9443;
      },
      'a flag that agrees': (r) => r.container.args.push('--webhook-port', '9443', '--port=8080'),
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
    },
    warning: { 'a retired version, reached by conversion': retired(undefined) },
    silent: {
      'one served version among others': inRule({ apiVersions: ['v1beta1', 'v1'] }),
      'any version': inRule({ apiVersions: ['*'] }),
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
