import { gear, object, workload } from '../release';

const set = Object.assign;
const withGear = (spec) => (r) => r.add(gear(spec));
const flagSource = (spec) => (r) =>
  r.add(object('core.openfeature.dev/v1beta1', 'FeatureFlagSource', 'flags', { spec }));
const podSecurity = (labels) => (r) =>
  (r.namespace.metadata.labels = Object.fromEntries(
    Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]),
  ));
const apiService = (name) => (r) =>
  r.add({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name },
    spec: { group: 'x.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 100 },
  });

export default {
  'field-malformed': {
    refused: {
      'a number as a label': (r) => (r.account.metadata.labels = { version: 1.1 }),
      'a boolean as a variable': (r) => (r.container.env[0].value = true),
      'a map for a list': (r) => (r.pod.imagePullSecrets = { name: 'mirror' }),
      'bare names as pull secrets': (r) => (r.pod.imagePullSecrets = ['mirror']),
      'a quoted port': (r) => (r.container.ports[0].containerPort = '9443'),
      'a webhook without sideEffects': (r) => delete r.webhook.sideEffects,
      'a binding without roleRef': (r) => delete r.binding.roleRef,
    },
    error: {
      'an item that is no object': (r) => r.add('text'),
      'an object without a name': (r) => r.add({ apiVersion: 'v1', kind: 'ConfigMap' }),
    },
    accepted: {
      "the nulls that Helm's templates leave": (r) => {
        set(r.pod, { imagePullSecrets: null, nodeSelector: null, affinity: null });
        set(r.container, { env: null, resources: null });
        set(r.deployment.spec.template.metadata, { annotations: null, creationTimestamp: null });
      },
    },
    silent: { 'a generated name': (r) => r.add({ ...workload('once', 'Job'), metadata: { generateName: 'once-' } }) },
  },
  'field-invalid': {
    refused: {
      'a label with a plus': (r) => (r.account.metadata.labels = { version: '1.0+build' }),
      'an annotation key with a space': (r) => (r.account.metadata.annotations = { 'a b': '' }),
      'port 70000': (r) => (r.service.spec.ports[0].port = 70000),
      'a port name of 16 characters': (r) => (r.container.ports[1].name = 'a'.repeat(16)),
      'a timeout of 31 seconds': (r) => (r.webhook.timeoutSeconds = 31),
      'a webhook name of two parts': (r) => (r.webhook.name = 'example.com'),
      'side effects': (r) => (r.webhook.sideEffects = 'Some'),
      'a memory size in MB': (r) => (r.container.resources = { limits: { memory: '64MB' } }),
      'Secret data that is not base64': (r) => r.add(object('v1', 'Secret', 'token', { data: { key: 'plain!' } })),
      'a ConfigMap key with a slash': (r) => (r.settings.data['a/b'] = ''),
      'a ClusterRoleBinding to a Role': (r) => (r.clusterBinding.roleRef.kind = 'Role'),
      'a misspelt resource': (r) => (r.container.resources = { limits: { memroy: '1Gi' } }),
      'a toleration with an unknown operator': (r) => (r.pod.tolerations = [{ key: 'a', operator: 'In' }]),
      'a misspelt Pod Security profile': podSecurity({ warn: 'restriced' }),
      'a Pod Security version without its v': podSecurity({ 'warn-version': '1.30' }),
    },
    accepted: {
      'an annotation key in capitals': (r) => (r.account.metadata.annotations = { 'Example.com/Owner': 'a b' }),
      'quantities as numbers': (r) => (r.container.resources = { limits: { cpu: 0.5, memory: 128e6 } }),
      'a timeout of 30 seconds': (r) => (r.webhook.timeoutSeconds = 30),
      'huge pages and a device': (r) =>
        (r.container.resources = { limits: { memory: '1Gi', 'hugepages-2Mi': '2Mi', 'example.com/gpu': 1 } }),
      'Pod Security profiles and versions': podSecurity({
        audit: 'baseline',
        'audit-version': 'v1.30',
        'warn-version': 'latest',
      }),
    },
  },
  'list-item-repeated': {
    refused: {
      'a variable': (r) => r.container.env.push({ name: 'LEVEL', value: 'debug' }),
      'a volume': (r) => r.pod.volumes.push({ name: 'certs', emptyDir: {} }),
      "a port's name": (r) => r.container.ports.push({ name: 'health', containerPort: 1234 }),
      "a port's number": (r) => r.container.ports.push({ name: 'other', containerPort: 8081 }),
      'a mount path': (r) => r.container.volumeMounts.push({ name: 'certs', mountPath: '/settings' }),
      'a webhook': (r) => r.webhooks.webhooks.push(r.webhook),
      'a pull secret': (r) => (r.pod.imagePullSecrets = [{ name: 'a' }, { name: 'a' }]),
    },
    accepted: {
      'one number over TCP and UDP': (r) => r.container.ports.push({ containerPort: 8081, protocol: 'UDP' }),
    },
  },
  'field-unknown': {
    warning: {
      'pull secrets on a container': (r) => (r.container.imagePullSecrets = []),
      'a misspelt field of a rule': (r) => (r.role.rules[0].resourceName = ['lock']),
    },
    accepted: { 'a field that no rule reads': (r) => (r.pod.shareProcessNamespace = true) },
  },
  'name-invalid': {
    refused: {
      'capitals in a ConfigMap': (r) => (r.settings.metadata.name = 'Gears'),
      'a Service of 64 characters': (r) => (r.service.metadata.name = 'a'.repeat(64)),
      'a CronJob of 53 characters': (r) =>
        r.add(
          object('batch/v1', 'CronJob', 'a'.repeat(53), {
            spec: { schedule: '@daily', jobTemplate: { spec: workload('job', 'Job').spec } },
          }),
        ),
      'an APIService that is named for another version': apiService('v2.x.example.com'),
    },
    error: { 'a namespace with a dot': (r) => (r.settings.metadata.namespace = 'a.b') },
    accepted: {
      'colons and capitals in a role': (r) => (r.role.metadata.name = 'Gears:election'),
      'an APIService that is named for its version and group': apiService('v1.x.example.com'),
    },
  },
  'object-too-large': {
    refused: {
      'annotations over 256 KiB': (r) => (r.settings.metadata.annotations = { a: 'x'.repeat(262_144) }),
      'data over 1 MiB': (r) => (r.settings.data = { a: 'x'.repeat(2 ** 20 + 1) }),
    },
    accepted: {
      'a Secret that is over only as base64': (r) =>
        r.add(object('v1', 'Secret', 'big', { data: { a: 'AAAA'.repeat(300_000) } })),
    },
  },
  'duplicate-object': {
    error: {
      'a copy': (r) => r.add(structuredClone(r.service)),
      'a ClusterRole that differs only by a namespace': (r) =>
        r.add({ ...r.clusterRole, metadata: { name: 'gears', namespace: 'other' } }),
      'namespaces that disagree': (r) => r.add({ ...r.namespace, metadata: { name: 'checked', labels: { a: 'b' } } }),
    },
    warning: { 'a CRD that two releases share': (r) => r.add(structuredClone(r.crd)) },
    silent: {
      'equal namespaces': (r) => r.add(structuredClone(r.namespace)),
      'one name in two namespaces': (r) => r.add({ ...r.settings, metadata: { name: 'gears', namespace: 'other' } }),
    },
  },
  'api-not-served': {
    refused: {
      'a removed version': (r) => (r.role.apiVersion = 'rbac.authorization.k8s.io/v1beta1'),
      'a kind in the wrong group': (r) => (r.deployment.apiVersion = 'v1'),
    },
    silent: {
      "a custom kind with a built-in's name": (r) => r.add(object('serving.example.com/v1beta1', 'Service', 'other')),
    },
  },
  'crd-invalid': {
    refused: {
      'a name that is not plural.group': (r) => (r.crd.metadata.name = 'gear.checked.example.com'),
      'two storage versions': (r) => r.crd.spec.versions.push({ ...r.crd.spec.versions[0], name: 'v2' }),
      'no schema': (r) => delete r.crd.spec.versions[0].schema,
      'conversion without a webhook': (r) => (r.crd.spec.conversion = { strategy: 'Webhook' }),
    },
    accepted: {
      'a second version': (r) => r.crd.spec.versions.push({ ...r.crd.spec.versions[0], name: 'v2', storage: false }),
    },
  },
  'custom-resource-invalid': {
    refused: {
      'an unknown field': withGear({ teath: 4 }),
      'a wrong type': withGear({ teeth: '4' }),
      'a value outside the enum': withGear({ mode: 'quick' }),
      'a value below the minimum': withGear({ teeth: 2 }),
      'a value at an exclusive maximum': withGear({ teeth: 100 }),
      'text against a pattern with Go escapes': withGear({ code: 'A' }),
      'a boolean for int-or-string': withGear({ size: true }),
      'a bad date': withGear({ since: 'yesterday' }),
      'a wrong value in a map': withGear({ weights: { a: 'b' } }),
      'a missing field of an item': withGear({ shafts: [{}] }),
      'a repeated key in a list': withGear({ shafts: [{ name: 'a' }, { name: 'a' }] }),
      'both of two alternatives': withGear({ source: { url: 'a', file: 'b' } }),
      'a version that is not served': (r) => r.add({ ...gear({}), apiVersion: 'checked.example.com/v2' }),
      'a kind in lower case': (r) => r.add({ ...gear({}), kind: 'gear' }),
    },
    error: {
      'an OpenFeature kind, without its CRD': flagSource({ sources: [] }),
      'a policy, without its CRD': (r) =>
        r.add(
          object('policy.open-cluster-management.io/v1', 'ConfigurationPolicy', 'one', {
            spec: { remediationAction: 'fix' },
          }),
        ),
    },
    accepted: {
      'a required field that has a default': withGear({}),
      'a number for int-or-string': withGear({ size: 1 }),
      'text for int-or-string': withGear({ size: '1Gi' }),
      'a nullable null': withGear({ note: null }),
      'unknown fields where they are preserved': withGear({ extra: { any: { constructor: [1] } } }),
      'an embedded object': withGear({ wrapped: { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' } } }),
      'text that fits patterns which only Go reads': withGear({ code: 'a_b-c', folded: 'Ab' }),
    },
    silent: {
      'a null, which the server drops': withGear({ teeth: null }),
      'a sound OpenFeature kind': flagSource({ sources: [{ source: 'flags' }] }),
      'a kind whose CRD is not here': (r) =>
        r.add(object('other.example.com/v1', 'Gear', 'one', { spec: { teeth: 'x' } })),
    },
  },
};
