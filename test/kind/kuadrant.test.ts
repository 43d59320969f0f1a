import { render } from 'operator-constructs';
import { kuadrant } from 'operator-constructs/kuadrant';
import { cluster } from '../support/kind';
import { get, ofKind, templateOf } from '../support/objects';

const namespace = 'kuadrant-rights';
const SOON = { timeoutSeconds: 20 };
const objects = render(kuadrant({ namespace, crds: 'existing', resource: false }));
const rights = objects.filter(({ kind }) => /Role|ServiceAccount/.test(kind));
const list = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

const dryRun = (object, ...flags) =>
  cluster.tryKubectl(['create', '--dry-run=server', '-f', '-', ...flags], JSON.stringify(object));
const asAuthorinoOperator = (object) => dryRun(object, `--as=system:serviceaccount:${namespace}:authorino-operator`);

const rbac = (kind, body) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name: 'handed-out', namespace },
  ...body,
});
const binding = (kind, name) =>
  rbac(kind, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', name: 'authorino-authorino', namespace }],
  });

beforeAll(async () => {
  cluster.createNamespace(namespace);
  cluster.kubectl(['apply', '-f', '-'], list(rights));
  await cluster.waitFor('the rights to hold', () => asAuthorinoOperator(rbac('Role', { rules: [] })).ok, SOON);
});
afterAll(() => {
  cluster.kubectl(['delete', '--wait=false', '-f', '-'], list(rights));
  cluster.kubectl(['delete', 'namespace', namespace, '--wait=false']);
});

test.each(ofKind(objects, 'Deployment').map((each) => [each.metadata.name, templateOf(each).spec]))(
  'Pod Security restricted admits the pod of %s',
  (name, spec) => {
    expect(dryRun({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec })).toMatchObject({ ok: true });
  },
);

test.each([
  ['ClusterRoleBinding', 'authorino-manager-role'],
  ['RoleBinding', 'authorino-manager-role'],
  ['ClusterRoleBinding', 'authorino-manager-k8s-auth-role'],
])("Authorino's operator can make a %s to %s", (kind, role) => {
  expect(asAuthorinoOperator(binding(kind, role))).toMatchObject({ ok: true });
});

test("Authorino's operator can write the role for an Authorino's leader election", () => {
  const rules = [
    {
      apiGroups: [''],
      resources: ['configmaps'],
      verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
    },
    { apiGroups: [''], resources: ['configmaps/status'], verbs: ['get', 'update', 'patch'] },
    { apiGroups: [''], resources: ['events'], verbs: ['create', 'patch'] },
    { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'list', 'create', 'update'] },
  ];
  expect(asAuthorinoOperator(rbac('Role', { rules }))).toMatchObject({ ok: true });
});

test("Authorino's operator cannot bind a role that it does not hold", () => {
  expect(asAuthorinoOperator(binding('ClusterRoleBinding', 'view')).stderr).toMatch(/not currently held/);
});

test('without token reviews of its own, it could not hand them out', async () => {
  const role = get(objects, 'ClusterRole', 'authorino-operator-manager');
  const rules = role.rules.filter(({ resources }) => !resources.includes('tokenreviews'));
  cluster.kubectl(['apply', '-f', '-'], JSON.stringify({ ...role, rules }));

  const refusal = await cluster.waitFor(
    'the binding to be refused',
    () => asAuthorinoOperator(binding('ClusterRoleBinding', 'authorino-manager-k8s-auth-role')).stderr,
    SOON,
  );
  cluster.kubectl(['apply', '-f', '-'], JSON.stringify(role));
  expect(refusal).toMatch(/not currently held[^]*tokenreviews/);
});
