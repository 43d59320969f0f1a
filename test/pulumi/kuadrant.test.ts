import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as k8s from '@pulumi/kubernetes';
import { defineCrd, kinds } from 'operator-constructs';
import { kuadrant, kuadrantKinds, kuadrantResource } from 'operator-constructs/kuadrant';
import { Operator, Resources } from 'operator-constructs/pulumi';
import { cluster, patchStatus } from '../support/kind';
import { changesOf, createStack, live, removeStacks } from './stack';

// The operators have no replicas, and the tests act for them. One stack lives through these tests, in their order.

const namespace = 'kuadrant-system';
const crds = ['Kuadrant', 'Authorino', 'Limitador'].map((kind) => {
  const { group, versions } = kuadrantKinds[kind];
  return defineCrd({ group, kind, version: versions[0] });
});
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const NOT_READY = { conditions: [{ type: 'Ready', status: 'False' }] };
const marker = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'after', namespace } };

let spec = {};
let timeout = '10s';
let readiness;
let stack;

const install = (more = {}) => kuadrant({ namespace, crds: 'existing', replicas: 0, resource: { spec }, ...more });

function program() {
  const operator = new Operator('gateway', install(), {
    customTimeouts: { create: timeout, update: timeout },
    readiness,
  });
  new Resources('later', [marker], { dependsOn: operator });
}

const get = (name) => live(name, name, namespace);
const setStatus = (name, status) => patchStatus(`${name}/${name}`, namespace, status);

function makeChild(kind, status, finalizers = []) {
  const { apiVersion, metadata } = get('kuadrant');
  const owner = { apiVersion, kind: 'Kuadrant', name: metadata.name, uid: metadata.uid, blockOwnerDeletion: true };
  const { group, versions } = kuadrantKinds[kind];
  const name = kind.toLowerCase();
  const child = {
    apiVersion: `${group}/${versions[0]}`,
    kind,
    metadata: { name, namespace, finalizers, ownerReferences: [owner] },
    spec: { replicas: 2 },
  };
  cluster.kubectl(['create', '-f', '-'], JSON.stringify(child));
  setStatus(name, status);
}

/** Runs `up`, while the resource claims to be ready whatever its children do. `ended` tells whether it is over. */
function upWithClaim(generation) {
  const run = { ended: false, result: undefined };
  const claim = cluster
    .waitFor('the resource', () => get('kuadrant')?.metadata.generation === generation)
    .then(() => setStatus('kuadrant', { ...READY, observedGeneration: generation }));
  const up = stack.up().finally(() => (run.ended = true));
  run.result = Promise.all([up, claim]).then(([result]) => result);
  return run;
}

const isAwaited = (name) => get(name).metadata.annotations?.['pulumi.com/waitFor'];

function restoring({ metadata: { resourceVersion: _, ...metadata }, ...rest }) {
  const copy = { ...rest, metadata: { ...metadata, name: 'copy' } };
  return cluster.tryKubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(copy));
}

beforeAll(async () => {
  for (const crd of crds) {
    cluster.kubectl(['create', '-f', '-'], JSON.stringify(crd));
    await cluster.waitForCondition(crd, 'Established');
  }
  stack = await createStack('kuadrant', program);
});

afterAll(removeStacks);

test('a preview needs none of the children', async () => {
  expect(Object.keys((await stack.preview()).changeSummary)).toEqual(['create']);
});

test('a resource that calls itself ready without children fails the run, which makes none for it', async () => {
  await expect(upWithClaim(1).result).rejects.toThrow(
    /Authorino\/authorino, which the operator makes for Kuadrant\/kuadrant, does not exist after 10 s/,
  );
  expect([get('authorino'), get('limitador'), live('configmap', 'after', namespace)]).toEqual([null, null, null]);
});

test('the next up waits for each child to appear and to be ready, and so does what depends on the operator', async () => {
  timeout = '2m';
  makeChild('Limitador', NOT_READY);
  const run = upWithClaim(1);
  const expectWaiting = async () => {
    await sleep(3000);
    expect([run.ended, live('configmap', 'after', namespace)]).toEqual([false, null]);
  };
  await cluster.waitFor('the wait for Limitador', () => isAwaited('limitador'));
  setStatus('limitador', READY);
  await expectWaiting();
  makeChild('Authorino', NOT_READY, ['authorino.kuadrant.io/finalizer']);
  await cluster.waitFor('the wait for Authorino', () => isAwaited('authorino'));
  await expectWaiting();
  setStatus('authorino', READY);
  await run.result;
  expect(live('configmap', 'after', namespace)).not.toBeNull();
});

test.each(['authorino', 'limitador'])('%s keeps its spec and its owner, and could be restored from a copy', (name) => {
  const child = get(name);
  expect([child.spec, child.metadata.generation]).toEqual([{ replicas: 2 }, 1]);
  expect(child.metadata.ownerReferences).toHaveLength(1);
  expect(restoring(child)).toMatchObject({ ok: true });
});

test('nothing changes in a preview, a refresh or an up, which a child in trouble does not hold back', async () => {
  expect(Object.keys((await stack.preview()).changeSummary)).toEqual(['same']);
  expect(changesOf(await stack.refresh())).toEqual({});
  setStatus('limitador', NOT_READY);
  expect(changesOf(await stack.up())).toEqual({});
});

test('a changed resource waits for its children again, and so does the run after a failed one', async () => {
  [spec, timeout] = [{ observability: { enable: false } }, '10s'];
  await expect(upWithClaim(2).result).rejects.toThrow(/Limitador\/limitador-ready[^]*failed to fully initialize/);
  await expect(stack.up()).rejects.toThrow(/failed to fully initialize/);
  setStatus('limitador', READY);
  expect((await stack.up()).summary.result).toBe('succeeded');
});

test('a child that is gone is not made anew by an update, and one that the operator has made anew is accepted', async () => {
  cluster.kubectl(['delete', 'limitador', 'limitador', '-n', namespace]);
  spec = { mtls: { enable: false } };
  await expect(stack.preview()).rejects.toThrow(/Limitador\/limitador, .* is gone. Run `pulumi refresh` first/);
  await expect(upWithClaim(3).result).rejects.toThrow(/Limitador\/limitador, .* does not exist after 10 s/);
  expect(get('limitador')).toBeNull();

  makeChild('Limitador', READY);
  await stack.up();
  expect(isAwaited('limitador')).toBeTruthy();
});

test('the wait can be turned off and on again, although the children keep what the patches wrote', async () => {
  readiness = [{ ...install().readiness[0], children: [] }];
  expect(changesOf(await stack.up())).toEqual({ delete: 4 });
  readiness = undefined;
  expect(changesOf(await stack.up())).toEqual({ create: 4 });
  expect(restoring(get('limitador'))).toMatchObject({ ok: true });
});

test("destroy keeps the operators until Authorino's finalizer is released", async () => {
  const deployments = () => cluster.get('deployments', '-n', namespace);
  const destroyed = stack.destroy();
  await cluster.waitFor('Authorino to be deleted', () => get('authorino').metadata.deletionTimestamp);
  await sleep(3000);
  expect(deployments()).toHaveLength(4);
  cluster.kubectl([
    'patch',
    'authorino/authorino',
    '-n',
    namespace,
    '--type=merge',
    '-p={"metadata":{"finalizers":[]}}',
  ]);
  await destroyed;
  expect([deployments(), get('kuadrant'), get('authorino'), get('limitador')]).toEqual([[], null, null, null]);
});

test('a renamed resource goes before its successor comes, and one under its usual logical name is kept', async () => {
  const resources = () => cluster.get('kuadrants', '-n', namespace).map(({ metadata }) => metadata);
  let [name, single] = ['first', false];
  const moving = await createStack('moving', () => {
    const made = install({ resource: { name } });
    const readiness = [{ kind: kuadrantKinds.Kuadrant, condition: 'Ready' }];
    new Operator('gateway', { ...made, readiness: [{ ...made.readiness[0], single }] }, { readiness });
  });
  // As the operator does, this serves a resource only while there is no older one.
  async function serve() {
    const names = () => resources().map((each) => each.name);
    await cluster.waitFor(`only ${name} to be there`, () => names().join() === name, { timeoutSeconds: 30 });
    patchStatus(`kuadrant/${name}`, namespace, READY);
  }
  const upAndServe = () => Promise.all([moving.up(), serve()]);
  await upAndServe();
  const [{ uid }] = resources();
  single = true;
  expect(changesOf(await moving.up())).toEqual({});
  expect(resources()).toMatchObject([{ uid }]);

  name = 'second';
  expect(changesOf((await upAndServe())[0])).toEqual({ replace: 1 });
  await moving.destroy();
});

test('a child may be of a built-in kind, and the run waits for it though nothing depends on it', async () => {
  const children = [{ kind: kinds.Deployment, name: 'made', condition: 'Available' }];
  const readiness = [{ kind: kuadrantKinds.Kuadrant, children }];
  const plain = await createStack('built-in', () => {
    new Resources('gateway', [kuadrantResource({ namespace })], { readiness });
  });
  const up = plain.up();
  await cluster.waitFor('the resource', () => get('kuadrant'));
  await sleep(2000);
  cluster.kubectl(['create', 'deployment', 'made', '--image=example.com/made:1', '--replicas=0', '-n', namespace]);
  expect(changesOf(await up)).toEqual({ create: 5 });
  const made = live('deployment', 'made', namespace);
  expect(made.metadata.annotations['pulumi.com/waitFor']).toBe('condition=Available');
  expect(restoring(made)).toMatchObject({ ok: true });
  await plain.destroy();
  expect(live('deployment', 'made', namespace)).not.toBeNull();
});

test('a child that is a CRD cannot be patched, which the run says without failing', async () => {
  const children = [{ kind: kinds.CustomResourceDefinition, name: 'things.made.test', condition: 'Established' }];
  const readiness = [{ kind: kuadrantKinds.Kuadrant, children }];
  const defining = await createStack('defining', () => {
    new Resources('gateway', [kuadrantResource({ namespace })], { readiness });
  });
  expect((await defining.up()).stdout).toContain('Not waiting for CustomResourceDefinition/things.made.test');
  await defining.destroy();
});

test('a provider that renders YAML writes no child', async () => {
  const dir = () => join(rendering.workspace.workDir, 'out');
  const rendering = await createStack('rendering', () => {
    const provider = new k8s.Provider('files', { renderYamlToDirectory: dir(), upsertExistingObjects: true });
    new Operator('gateway', install(), { provider });
  });
  await rendering.up();
  const custom = readdirSync(join(dir(), '1-manifest')).filter((file) => file.includes('kuadrant.io'));
  expect(custom).toEqual([expect.stringMatching(/-kuadrant-kuadrant-system-kuadrant\.yaml$/)]);
});

test('a provider without server-side apply cannot patch, and the run says what it did not wait for', async () => {
  const { readiness } = install();
  stack = await createStack('client-side', () => {
    const provider = new k8s.Provider('old', { kubeconfig: cluster.kubeconfig, enableServerSideApply: false });
    new Resources('gateway', [kuadrantResource({ namespace })], { provider, readiness });
  });
  const { stdout } = await upWithClaim(1).result;
  expect(stdout).toMatch(/Not waiting for Authorino\/authorino: .*enableServerSideApply/);
  await stack.destroy();
});
