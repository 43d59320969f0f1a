import {
  binding,
  configMap,
  crdVersion,
  deployment,
  edited,
  job,
  object,
  podTemplate,
  secret,
  service,
  widgetCrd,
} from './plain-manifests';

export const NAMESPACE = 'diff-updates';

const workload = (kind, spec?) =>
  object('apps/v1', kind, 'x', NAMESPACE, {
    spec: {
      selector: { matchLabels: { app: 'x' } },
      template: podTemplate('x', {}, { nodeSelector: { no: 'where' } }),
      ...spec,
    },
  });
const storage = (size) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } });
const statefulSet = workload('StatefulSet', {
  replicas: 0,
  serviceName: 'x',
  volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage('1Gi') }],
});
const relabel = (o) => (o.spec.selector.matchLabels.tier = o.spec.template.metadata.labels.tier = 'a');
const container = (o) => (o.spec.template ?? o).spec.containers[0];
const aJob = job('x', NAMESPACE, { resources: { limits: { cpu: '1' } } });
const pod = object('v1', 'Pod', 'x', NAMESPACE, { spec: podTemplate('x', {}, { nodeSelector: { no: 'where' } }).spec });
const claim = object('v1', 'PersistentVolumeClaim', 'x', NAMESPACE, { spec: storage('2Gi') });
const frozen = configMap('x', NAMESPACE, { a: '1' }, { immutable: true });
const aSecret = secret('x', NAMESPACE, { stringData: { a: '1' } });
const priority = object('scheduling.k8s.io/v1', 'PriorityClass', 'x', undefined, { value: 1 });
const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'x', undefined, { provisioner: 'example.com/a' });
const driver = object('storage.k8s.io/v1', 'CSIDriver', 'x', undefined, { spec: {} });
const volume = object('v1', 'PersistentVolume', 'x', undefined, {
  spec: {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadOnlyMany'],
    csi: { driver: 'example.com', volumeHandle: 'a' },
  },
});

const pinned = { type: 'string', 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'is immutable' }] };
export const PINNING_CRD = widgetCrd('pinned.example.com', [
  crdVersion('v1', {}, { type: 'object', properties: { zone: pinned, size: { type: 'string' } } }),
]);
const widget = (spec) => object('pinned.example.com/v1', 'Widget', 'x', NAMESPACE, { spec });

const refused = [
  ["a Deployment's selector", deployment('x', NAMESPACE), relabel],
  ["a DaemonSet's selector", workload('DaemonSet'), relabel],
  ["a StatefulSet's service", statefulSet, (o) => (o.spec.serviceName = 'y')],
  ["a StatefulSet's claims", statefulSet, (o) => (o.spec.volumeClaimTemplates[0].spec = storage('2Gi'))],
  ["a StatefulSet's pod management", statefulSet, (o) => (o.spec.podManagementPolicy = 'Parallel')],
  ["a Job's image", aJob, (o) => (container(o).image = 'example.com/widgets:2')],
  ["a Job's pod labels", aJob, (o) => (o.spec.template.metadata.labels.team = 'a')],
  ["a Job's pull policy", aJob, (o) => (container(o).imagePullPolicy = 'Always')],
  ["a Job's completions", aJob, (o) => (o.spec.completions = 3)],
  ["a Pod's arguments", pod, (o) => (container(o).args = ['a'])],
  ["a binding's role", binding('x', NAMESPACE, 'a'), (o) => (o.roleRef.name = 'b')],
  ["a cluster binding's role", binding('x', undefined, 'a'), (o) => (o.roleRef.name = 'b')],
  ['a Service made headless', service('x', NAMESPACE), (o) => (o.spec.clusterIP = 'None')],
  ["a Secret's type", aSecret, (o) => (o.type = 'example.com/other')],
  ["an immutable Secret's data", { ...aSecret, immutable: true }, (o) => (o.stringData.a = '2')],
  ["an immutable ConfigMap's data", frozen, (o) => (o.data.b = '')],
  ['a ConfigMap made mutable again', frozen, (o) => delete o.immutable],
  ["a claim's access modes", claim, (o) => (o.spec.accessModes = ['ReadWriteMany'])],
  ['a smaller claim', claim, (o) => (o.spec = storage('1Gi'))],
  ["a volume's source", volume, (o) => (o.spec.csi.volumeHandle = 'b')],
  ["a PriorityClass's value", priority, (o) => (o.value = 2)],
  ["a StorageClass's parameters", storageClass, (o) => (o.parameters = { a: 'b' })],
  ["a CSIDriver's attaching", driver, (o) => (o.spec.attachRequired = false)],
  ["a CRD's scope", widgetCrd('scoped.example.com'), (o) => (o.spec.scope = 'Cluster')],
  ['a field that its CRD pins', widget({ zone: 'a' }), (o) => (o.spec.zone = 'b')],
  [
    "an IngressClass's controller",
    object('networking.k8s.io/v1', 'IngressClass', 'x', undefined, { spec: { controller: 'example.com/a' } }),
    (o) => (o.spec.controller = 'example.com/b'),
  ],
  [
    "a RuntimeClass's handler",
    object('node.k8s.io/v1', 'RuntimeClass', 'x', undefined, { handler: 'a' }),
    (o) => (o.handler = 'b'),
  ],
  [
    "a quota's scopes",
    object('v1', 'ResourceQuota', 'x', NAMESPACE, { spec: { hard: { pods: '100' } } }),
    (o) => (o.spec.scopes = ['Terminating']),
  ],
];

const accepted = [
  ["a Deployment's pod labels", deployment('x', NAMESPACE), (o) => (o.spec.template.metadata.labels.team = 'a')],
  ["a StatefulSet's image", statefulSet, (o) => (container(o).image = 'example.com/widgets:2')],
  ["a StatefulSet's default, written out", statefulSet, (o) => (o.spec.podManagementPolicy = 'OrderedReady')],
  ["a claim template's size, respelt", statefulSet, (o) => (o.spec.volumeClaimTemplates[0].spec = storage('1024Mi'))],
  ["a Job's retries", aJob, (o) => (o.spec.backoffLimit = 2)],
  ["a Job's default pull policy, written out", aJob, (o) => (container(o).imagePullPolicy = 'IfNotPresent')],
  ["a Job's quantity, respelt", aJob, (o) => (container(o).resources.limits.cpu = '1000m')],
  [
    "a suspended Job's placement",
    edited(aJob, (o) => (o.spec.suspend = true)),
    (o) => (o.spec.template.spec.nodeSelector = { a: 'b' }),
  ],
  ["a Pod's image", pod, (o) => (container(o).image = 'example.com/widgets:2')],
  ["a Service's selector", service('x', NAMESPACE), (o) => (o.spec.selector = { app: 'y' })],
  ["a Secret's default type, written out", aSecret, (o) => (o.type = 'Opaque')],
  ["an immutable ConfigMap's labels", frozen, (o) => (o.metadata.labels = { a: 'b' })],
  [
    'a ConfigMap changed as it becomes immutable',
    configMap('x', NAMESPACE, {}),
    (o) => Object.assign(o, { immutable: true, data: { a: '1' } }),
  ],
  ["a volume's capacity", volume, (o) => (o.spec.capacity.storage = '2Gi')],
  ["a PriorityClass's description", priority, (o) => (o.description = 'a')],
  ["a StorageClass's expansion", storageClass, (o) => (o.allowVolumeExpansion = true)],
  ['a field that its CRD does not pin', widget({ zone: 'a', size: 'a' }), (o) => (o.spec.size = 'b')],
  ['a pinned field, set for the first time', widget({}), (o) => (o.spec.zone = 'b')],
];

/** Updates with whether the API server refuses them. The kind suite holds each verdict against a real one. */
export const UPDATES = [...refused, ...accepted].map(([what, original, change], index) => {
  const before = edited(original, (o) => o.metadata.name === 'x' && (o.metadata.name = `update-${index}`));
  return { what, before, after: edited(before, change), refused: index < refused.length };
});

const map = (more?) => ({ type: 'object', properties: { on: { type: 'boolean' }, off: { type: 'boolean' } }, ...more });
const MAPS = {
  plain: map(),
  atomic: map({ 'x-kubernetes-map-type': 'atomic' }),
  nullable: map({ nullable: true }),
  free: { type: 'object', additionalProperties: { type: 'boolean' } },
  list: { type: 'array', items: map() },
};
export const MAPS_CRD = widgetCrd('maps.example.com', [crdVersion('v1', {}, { type: 'object', properties: MAPS })]);

const both = { on: true, off: false };

/** Updates that take keys out of a custom resource, each with the map that server-side apply then refuses. */
export const EMPTYINGS = [
  ['an emptied spec', { plain: both }, {}, 'spec'],
  ['an emptied map', { plain: both }, { plain: {} }, 'spec.plain'],
  ['an emptied map of free keys', { free: both }, { free: {} }, 'spec.free'],
  ['a map that keeps a key', { plain: both }, { plain: { on: true } }],
  ['a map that is dropped whole', { plain: both, free: both }, { free: both }],
  ['a map that was empty', { plain: {}, free: both }, { plain: {} }],
  ['an emptied atomic map', { atomic: both }, { atomic: {} }],
  ['an emptied nullable map', { nullable: both }, { nullable: {} }],
  ['an emptied item of a list', { list: [both] }, { list: [{}] }],
].map(([what, before, after, refused], index) => {
  const withSpec = (spec) => object('maps.example.com/v1', 'Widget', `emptied-${index}`, NAMESPACE, { spec });
  return { what, before: withSpec(before), after: withSpec(after), refused };
});
