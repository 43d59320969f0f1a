import { defineCrd, render } from 'operator-constructs';
import { kuadrant, kuadrantKinds } from 'operator-constructs/kuadrant';
import { foreignKinds } from '../../lib/operators/kuadrant/kinds';
import { cluster, patchStatus } from '../support/kind';
import { get } from '../support/objects';
import { upstream } from '../support/upstream';

// The operators' images cannot run here, so they have no replicas, and the tests make their requests for them.
const namespace = 'kuadrant-owners';
const crds = upstream('kuadrant/crds.yaml');
const install = kuadrant({ namespace, crds, replicas: 0 });
const known = { ...foreignKinds, ...kuadrantKinds };

const list = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const apiVersionOf = (kind) => `${known[kind].group}/${known[kind].versions[0]}`;
const custom = (kind, name, spec = {}) => ({
  apiVersion: apiVersionOf(kind),
  kind,
  metadata: { name, namespace },
  spec,
});
const create = (object, ...flags) => cluster.tryKubectl(['create', '-f', '-', ...flags], JSON.stringify(object));

const standIns = [
  'WasmPlugin',
  'EnvoyFilter',
  'PeerAuthentication',
  'EnvoyPatchPolicy',
  'EnvoyExtensionPolicy',
  'Certificate',
].map((kind) => defineCrd({ group: known[kind].group, kind, version: known[kind].versions[0] }));
const gatewayCrds = upstream('gateway-api/crds.yaml').filter(({ spec }) => spec.names.kind in foreignKinds);
let added = [];

const targetRef = { group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', name: 'shop' };
const labels = { app: 'child' };
const pod = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'example.com/main:1' }] } };
const rbac = 'rbac.authorization.k8s.io';
const SPECS = {
  Authorino: { listener: { tls: { enabled: false } }, oidcServer: { tls: { enabled: false } } },
  DNSRecord: { rootHost: 'shop.example.com', providerRef: { name: 'dns' } },
  AuthPolicy: { targetRef, rules: { authentication: { anyone: { anonymous: {} } } } },
  RateLimitPolicy: { targetRef, limits: { all: { rates: [{ limit: 1, window: '1s' }] } } },
  APIKeyApproval: {
    apiKeyRequestRef: { name: 'key' },
    approved: true,
    reviewedBy: 'system',
    reviewedAt: '2026-01-01T00:00:00Z',
  },
};
const BUILT_IN = {
  Deployment: { apiVersion: 'apps/v1', spec: { replicas: 0, selector: { matchLabels: labels }, template: pod } },
  Service: { apiVersion: 'v1', spec: { ports: [{ port: 80 }] } },
  ServiceAccount: { apiVersion: 'v1' },
  ConfigMap: { apiVersion: 'v1' },
  Role: { apiVersion: `${rbac}/v1` },
  RoleBinding: {
    apiVersion: `${rbac}/v1`,
    roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'authorino-manager-role' },
  },
  PersistentVolumeClaim: {
    apiVersion: 'v1',
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  },
  PodDisruptionBudget: { apiVersion: 'policy/v1', spec: { maxUnavailable: 1, selector: { matchLabels: labels } } },
};

/** The server's answer to an account that creates a child with a blocking reference, once it knows the owner's kind. */
function createOwned(account, owner, kind) {
  const reference = {
    apiVersion: apiVersionOf(owner),
    kind: owner,
    name: 'owner',
    uid: '1',
    controller: true,
    blockOwnerDeletion: true,
  };
  const child = {
    ...(BUILT_IN[kind] ?? custom(kind, '', SPECS[kind])),
    kind,
    metadata: { generateName: 'child-', namespace, ownerReferences: [reference] },
  };
  return cluster.waitFor(`the owner check to know ${owner}`, () => {
    const result = create(child, `--as=system:serviceaccount:${namespace}:${account}`);
    return !result.stderr.includes('cannot find RESTMapping') && result;
  });
}

const setStatus = (kind, name, status) =>
  patchStatus(`${known[kind].plural}.${known[kind].group}/${name}`, namespace, status);
const ready = {
  conditions: [
    { type: 'Ready', status: 'True', reason: 'Ready', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' },
  ],
};

let withoutPrerequisites;

beforeAll(async () => {
  withoutPrerequisites = await cluster.apply(install, { wait: false }).catch(({ message }) => message);
  const present = cluster.kubectl(['get', 'crds', '-o', 'name']);
  added = [...standIns, ...gatewayCrds].filter(({ metadata }) => !present.includes(`/${metadata.name}\n`));
  cluster.kubectl(['create', '-f', '-'], list(added));
  // Client-side, which the AuthPolicy CRD is too large for unless it is marked.
  await cluster.apply(install, { wait: false, serverSide: false });
});
afterAll(async () => {
  await cluster.remove(install);
  const names = [...added, ...crds].map(({ metadata }) => metadata.name);
  cluster.kubectl(['delete', 'crds', ...names]);
  cluster.kubectl(['delete', 'namespace', namespace, '--wait=false']);
});

test('nothing is applied before a gateway provider is there', () => {
  expect(withoutPrerequisites).toMatch(/Istio or Envoy Gateway: must be installed first/);
});

test('the install is ready only once the resource, its generation and both children say so', async () => {
  const attempt = () => cluster.apply(install, { serverSide: false, timeoutSeconds: 8 });
  setStatus('Kuadrant', 'kuadrant', { ...ready, observedGeneration: 1 });
  expect(create(custom('Limitador', 'limitador')).ok).toBe(true);
  setStatus('Limitador', 'limitador', ready);
  await expect(attempt()).rejects.toThrow(`Authorino/${namespace}/authorino: it does not exist`);

  expect(create(custom('Authorino', 'authorino', SPECS.Authorino)).ok).toBe(true);
  setStatus('Authorino', 'authorino', { conditions: [{ type: 'Ready', status: 'True' }] });
  await cluster.apply(install, { serverSide: false });
});

const OPERATOR = 'kuadrant-operator-controller-manager';

describe.each([
  [OPERATOR, 'Kuadrant', ['Authorino', 'Limitador', 'PeerAuthentication']],
  [OPERATOR, 'Gateway', ['EnvoyFilter', 'EnvoyPatchPolicy', 'EnvoyExtensionPolicy']],
  [OPERATOR, 'DNSPolicy', ['DNSRecord']],
  [OPERATOR, 'TLSPolicy', ['Certificate']],
  [OPERATOR, 'OIDCPolicy', ['AuthPolicy', 'HTTPRoute']],
  [OPERATOR, 'PlanPolicy', ['RateLimitPolicy']],
  ['authorino-operator', 'Authorino', ['Deployment', 'Service', 'ServiceAccount', 'Role', 'RoleBinding']],
  [
    'limitador-operator-controller-manager',
    'Limitador',
    ['Deployment', 'Service', 'ConfigMap', 'PersistentVolumeClaim', 'PodDisruptionBudget'],
  ],
  ['dns-operator-controller-manager', 'DNSRecord', ['DNSHealthCheckProbe']],
  ['developer-portal-controller-manager', 'APIKeyRequest', ['APIKeyApproval']],
])('%s, for a %s,', (account, owner, children) => {
  test.each(children)('can create a %s with a blocking reference', async (child) => {
    expect(await createOwned(account, owner, child)).toMatchObject({ ok: true, stderr: '' });
  });
});

describe("under upstream's older roles", () => {
  const REFUSED = /refers to a resource you can't set finalizers on/;
  const bound = [];

  async function accountWithRoleOf(file) {
    const name = `kuadrant-${file}`;
    const { rules } = get(upstream(`kuadrant/${file}.yaml`), 'ClusterRole', 'kuadrant-operator-manager-role');
    const subjects = [{ kind: 'ServiceAccount', name, namespace }];
    const roleRef = { apiGroup: rbac, kind: 'ClusterRole', name };
    const objects = [
      { apiVersion: `${rbac}/v1`, kind: 'ClusterRole', metadata: { name }, rules },
      { apiVersion: `${rbac}/v1`, kind: 'ClusterRoleBinding', metadata: { name }, roleRef, subjects },
    ];
    bound.push(...objects);
    cluster.kubectl(['create', '-f', '-'], list(objects));
    await cluster.waitFor('the role to hold', async () => (await createOwned(name, 'DNSPolicy', 'DNSRecord')).ok);
    return name;
  }
  afterAll(() => void cluster.kubectl(['delete', '-f', '-'], list(bound)));

  test('an Authorino is refused before pull request 1003', async () => {
    const account = await accountWithRoleOf('before-1003');
    expect((await createOwned(account, 'Kuadrant', 'Authorino')).stderr).toMatch(REFUSED);
  });

  test("after it, an Authorino passes and a Gateway's child is still refused", async () => {
    const account = await accountWithRoleOf('after-1003');
    expect(await createOwned(account, 'Kuadrant', 'Authorino')).toMatchObject({ ok: true, stderr: '' });
    expect((await createOwned(account, 'Gateway', 'EnvoyFilter')).stderr).toMatch(REFUSED);
  });
});

test('the server accepts a typed resource with every field', () => {
  const [{ spec }] = upstream('kuadrant/samples/kuadrant_v1beta1_kuadrant_all_fields.yaml');
  const resource = get(render(kuadrant({ namespace, crds: 'existing', resource: { name: 'full', spec } })), 'Kuadrant');
  const { stdout } = create(resource, '--dry-run=server', '--validate=strict', '-o', 'json');
  expect(JSON.parse(stdout).spec).toEqual(spec);
});

test('a resource that is moved goes before its successor is waited for, unless that would be refused', async () => {
  const names = (type) => cluster.get(type, '-n', namespace).map(({ metadata }) => metadata.name);
  const moved = (resource) => kuadrant({ namespace, crds, replicas: 0, resource });
  const options = { serverSide: false, replaces: install, timeoutSeconds: 10 };
  await expect(cluster.apply(moved({ namespace: 'absent' }), options)).rejects.toThrow('"absent" not found');
  expect(names('kuadrants')).toEqual(['kuadrant']);

  const renamed = moved({ name: 'renamed' });
  await expect(cluster.apply(renamed, options)).rejects.toThrow('/renamed: status.observedGeneration is not set');
  expect(names('kuadrants')).toEqual(['renamed']);
  // It has no owner, as one that the user brought.
  expect(names('authorinos')).toContain('authorino');

  await cluster.apply(install, { serverSide: false, replaces: renamed, wait: false });
  expect([names('kuadrants'), names('authorinos')]).toEqual([['kuadrant'], expect.arrayContaining(['authorino'])]);
});

test('the operators stay until the resource, its children and the last DNSRecord are gone', async () => {
  const left = (type) => cluster.get(type, '-n', namespace).map(({ metadata }) => metadata.name);
  expect(create(custom('DNSRecord', 'published', SPECS.DNSRecord)).ok).toBe(true);
  await cluster.waitFor('the children of absent owners to be collected', () => left('deployments').length === 4);

  await expect(cluster.remove(install, { timeoutSeconds: 10 })).rejects.toThrow(`DNSRecord/${namespace}/published`);
  expect(left('kuadrants')).toEqual([]);
  expect(left('authorinos')).not.toContain('authorino');
  expect(left('deployments')).toHaveLength(4);

  cluster.kubectl(['delete', 'dnsrecords', 'published', '-n', namespace]);
  await cluster.remove(install);
  expect(left('deployments')).toEqual([]);
});
