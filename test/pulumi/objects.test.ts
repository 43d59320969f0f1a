import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { defineCrd } from 'operator-constructs';
import { Resources } from 'operator-constructs/pulumi';
import { cluster, patchStatus } from '../support/kind';
import { changesOf, createStack, live, removeStacks } from './stack';

const namespace = 'objects';
const Policy = defineCrd({ group: 'pulumi.test', kind: 'Policy' });
const object = (apiVersion, kind, name, body = {}) => ({ apiVersion, kind, metadata: { name, namespace }, ...body });
const home = (labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } });
const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' };
const base64 = (text) => Buffer.from(text).toString('base64');
const patch = (kind, name, body, ...more) =>
  cluster.kubectl(['patch', kind, name, '-n', namespace, '--type=merge', '-p', JSON.stringify(body), ...more]);

let version = 'v1';
let readiness = [];
let stack;

function program() {
  const provider = new k8s.Provider('mine', { kubeconfig: cluster.kubeconfig, upsertExistingObjects: true });
  const first = new Resources('first', [home({ a: '1' }), Policy], { provider });
  const uid = first.resource('Namespace', namespace).metadata.uid;
  const wrapped = object('v1', 'Secret', 'inner', { stringData: { key: 'wrapped-password' } });
  const binding = object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'filled', { roleRef });
  const objects = [
    home({ b: '2' }),
    object('v1', 'ConfigMap', 'settings', { data: { constructor: version, toString: 'text', uid } }),
    object('v1', 'Secret', 'login', { stringData: { plain: `plain-password-${version}` } }),
    object('v1', 'Secret', 'late', { stringData: { late: pulumi.output('late-password') } }),
    { ...binding, metadata: { ...binding.metadata, labels: { version } } },
    object('pulumi.test/v1', 'Policy', 'wraps', { spec: { version, templates: [{ objectDefinition: wrapped }] } }),
  ];
  return { all: new Resources('second', objects, { provider, readiness, customTimeouts: { update: '8s' } }) };
}

beforeAll(async () => {
  stack = await createStack('objects', program);
});

afterAll(removeStacks);

test('a preview copes with an unknown value, and up fills it in', async () => {
  expect((await stack.preview()).stdout).toContain('second-ConfigMap/objects/settings');
  await stack.up();
  const { uid, labels } = live('namespace', namespace).metadata;
  expect(live('configmap', 'settings', namespace).data).toEqual({ constructor: 'v1', toString: 'text', uid });
  expect(labels).toMatchObject({ a: '1', b: '2' });
});

test('changed data replaces only its ConfigMap and Secret, and subjects that others added to a binding stay', async () => {
  const subjects = [{ kind: 'ServiceAccount', name: 'app', namespace }];
  // The provider claims whatever kubectl wrote, so this writes as an operator would.
  patch('rolebinding', 'filled', { subjects }, '--field-manager=operator');
  expect(changesOf(await stack.refresh())).toEqual({});
  version = 'v2';
  const result = await stack.up({ diff: true });
  expect(changesOf(result)).toEqual({ replace: 2, update: 2 });
  expect(result.stdout).not.toMatch(/-password/);
  expect(live('secret', 'login', namespace).data.plain).toBe(base64('plain-password-v2'));
  expect(live('rolebinding', 'filled', namespace).subjects).toHaveLength(1);
});

test('the state holds no value of a Secret in clear, wrapped or not, even with the component exported', async () => {
  const state = readFileSync(join(stack.workspace.workDir, '.pulumi/stacks/test/objects.json'), 'utf8');
  expect(live('policy', 'wraps', namespace).spec.templates[0].objectDefinition.stringData.key).toBe('wrapped-password');
  expect(state).toContain('second-Policy/objects/wraps');
  for (const value of ['plain-password-v2', 'late-password', 'wrapped-password']) {
    expect([state.includes(value), state.includes(base64(value))]).toEqual([false, false]);
  }
});

test('a status from an earlier generation does not count as ready', async () => {
  const kind = { group: 'pulumi.test', kind: 'Policy', plural: 'policies', scope: 'Namespaced', versions: ['v1'] };
  readiness = [{ kind, status: { field: 'phase', equals: 'Done' }, generationField: 'seen' }];
  const report = (seen) => patchStatus('policy/wraps', namespace, { phase: 'Done', seen });
  report(1);
  await expect(stack.up()).rejects.toThrow(/failed to fully initialize/);
  report(live('policy', 'wraps', namespace).metadata.generation);
  expect((await stack.up()).summary.result).toBe('succeeded');
});

test("an object that another tool owns is taken over in place by one forced up, and stays Pulumi's", async () => {
  const settings = (owner) => object('v1', 'ConfigMap', 'chart', { data: { owner } });
  cluster.kubectl(['create', '--field-manager=helm', '-f', '-'], JSON.stringify(settings('helm')));
  const { uid } = live('configmap', 'chart', namespace).metadata;
  const other = await createStack('take-over', () => void new Resources('chart', [settings('pulumi')]));
  await expect(other.up()).rejects.toThrow(/conflict|already exists/);

  const forced = { PULUMI_K8S_UPSERT_EXISTING_OBJECTS: 'true', PULUMI_K8S_ENABLE_PATCH_FORCE: 'true' };
  const usual = other.workspace.envVars;
  other.workspace.envVars = { ...usual, ...forced };
  await other.up();
  other.workspace.envVars = usual;
  expect(live('configmap', 'chart', namespace)).toMatchObject({ metadata: { uid }, data: { owner: 'pulumi' } });
  expect(changesOf(await other.up())).toEqual({});
});

test('a custom resource that moves to another version of its kind is updated, not deleted', async () => {
  const crd = defineCrd({ group: 'pulumi.test', kind: 'Note' });
  const [v1] = crd.spec.versions;
  const twoVersions = { ...crd, spec: { ...crd.spec, versions: [v1, { ...v1, name: 'v2', storage: false }] } };
  let apiVersion = 'pulumi.test/v1';
  const notes = await createStack('versions', () => {
    new Resources('notes', [twoVersions, object(apiVersion, 'Note', 'note', { spec: {} })]);
  });
  await notes.up();
  const { uid } = live('note', 'note', namespace).metadata;
  apiVersion = 'pulumi.test/v2';
  expect(changesOf(await notes.up())).toEqual({ update: 1 });
  expect(live('note', 'note', namespace).metadata.uid).toBe(uid);
});
