import { defineCrd } from 'operator-constructs';
import { get, rendered, warningsOf } from '../../support/objects';
import { renderWidgets, Widget, widgets } from '../../support/widgets';

const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'first' }, spec: {} };
const secret = (body) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'ops' }, ...body });
const wave = ({ metadata }) => Number(metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);
const options = ({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options'];
const definition = { controllers: [{ reconciles: Widget }], webhooks: [{ validates: Widget }] };

test.each([undefined, 'existing'])('objects come in three stages, which are sync waves (crds: %s)', (crds) => {
  const objects = renderWidgets(definition, { extraObjects: [widget], crds });
  expect(
    [...new Set(objects.map((each) => `${wave(each)} ${each.kind}`))].filter(
      (each) => !each.includes('CustomResourceD'),
    ),
  ).toEqual([
    '-1 Namespace',
    ...[
      'ServiceAccount',
      'ClusterRole',
      'Issuer',
      'Certificate',
      'ClusterRoleBinding',
      'Service',
      'Deployment',
      'ValidatingWebhookConfiguration',
    ].map((kind) => `0 ${kind}`),
    '1 Widget',
  ]);
});

test('a resource from which the operator reads its settings does not wait for the operator', () => {
  expect(wave(get(renderWidgets({ env: { CONFIG_OBJECT: 'first' } }, { extraObjects: [widget] }), 'Widget'))).toBe(0);
});

test.each(['CustomResourceDefinition', 'Namespace'])('a %s is kept by Argo CD, Flux and Helm', (kind) => {
  expect(get(renderWidgets(), kind).metadata.annotations).toEqual({
    'argocd.argoproj.io/sync-wave': '-1',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    'helm.sh/resource-policy': 'keep',
  });
});

test("the user's sync options are merged, never overwritten", () => {
  const objects = renderWidgets(definition, {
    annotations: { 'argocd.argoproj.io/sync-options': 'Validate=false, Prune=confirm' },
  });
  expect(options(get(objects, 'Namespace'))).toBe('Validate=false,Prune=confirm,Delete=false');
  expect(options(get(objects, 'Certificate', 'widgets-ca')).split(',')).toEqual(
    expect.arrayContaining(['Validate=false', 'SkipDryRunOnMissingResource=true']),
  );
});

test('a sync wave for all shifts the stages, and keeps them apart', () => {
  const objects = renderWidgets(definition, {
    extraObjects: [widget],
    annotations: { 'argocd.argoproj.io/sync-wave': '5' },
  });
  expect(['Namespace', 'ServiceAccount', 'Deployment', 'Widget'].map((kind) => wave(get(objects, kind)))).toEqual([
    4, 5, 5, 6,
  ]);
  expect(objects.map(({ kind }) => kind)).toEqual(
    renderWidgets(definition, { extraObjects: [widget] }).map(({ kind }) => kind),
  );
});

test.each([
  ['x'.repeat(250_000), false],
  ['x'.repeat(263_000), true],
  ['<'.repeat(50_000), true],
])('a CRD is marked for server-side apply only if client-side apply would fail (%#)', (description, marked) => {
  const crds = [defineCrd({ group: 'example.com', kind: 'Widget', spec: { type: 'object', description } })];
  expect(options(get(renderWidgets({ crds }), 'CustomResourceDefinition')).includes('ServerSideApply=true')).toBe(
    marked,
  );
});

test('a Secret carries data, in which stringData wins', () => {
  const [stored] = rendered([secret({ data: { a: btoa('old'), b: btoa('kept') }, stringData: { a: 'é' } })]);
  expect(stored).toEqual(secret({ data: { a: 'w6k=', b: btoa('kept') } }));
});

test.each(['$(HOME)', 'pa$$word', 'alert: {{ .Name }}'])('%s is no placeholder, and is encoded', (a) => {
  expect(rendered([secret({ stringData: { a } })])).toEqual([secret({ data: { a: btoa(a) } })]);
});

test.each([
  { stringData: { a: '${PASSWORD}' } },
  { stringData: { a: 'ENC[AES256_GCM,data:x]' }, sops: { version: '3' } },
])('a Secret that another tool fills in is passed through and reported', (body) => {
  expect(rendered([secret(body)])).toEqual([secret(body)]);
  expect(warningsOf([secret(body)]).map(({ object }) => object)).toEqual(['Secret/ops/s']);
});

test('fields that the cluster owns or drops are left out', () => {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'all', namespace: 'stray' } };
  const extraObjects = [
    {
      ...rbac,
      kind: 'ClusterRole',
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] },
      rules: [],
    },
    {
      ...rbac,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'all' },
      subjects: [{ apiGroup: '', kind: 'ServiceAccount', name: 'widgets' }],
    },
  ];
  const objects = rendered(widgets()({ extraObjects }));
  expect(get(objects, 'ClusterRole')).not.toHaveProperty('rules');
  expect(get(objects, 'ClusterRole').metadata).toEqual({ name: 'all' });
  expect(get(objects, 'ClusterRoleBinding').subjects).toEqual([
    { kind: 'ServiceAccount', name: 'widgets', namespace: 'widgets-system' },
  ]);
});
