import { program } from '../../examples/pulumi/program';
import { Greeter } from '../../examples/sample-operator/operator';
import { cluster } from '../support/kind';
import { loadSampleImage } from '../support/sample';
import { changesOf, createStack, live, removeStacks } from './stack';

// One stack lives through these tests, in their order.

const CRD = Greeter.metadata.name;
const names = (kind, ...more) =>
  cluster
    .kubectl(['get', kind, '-o', 'name', ...more])
    .split('\n')
    .filter(Boolean);
const jobs = () => names('jobs', '-n', 'sample-system');
let stack;

function expectReady(generation) {
  const { metadata, status } = live('greeter', 'hello');
  expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
  expect([metadata.generation, status.observedGeneration]).toEqual([generation, generation]);
  expect(live('deployment', 'sample', 'sample-system').status.readyReplicas).toBeGreaterThan(0);
}

beforeAll(async () => {
  loadSampleImage(cluster);
  stack = await createStack('lifecycle', program);
});

// The sample's pod webhook covers the whole cluster.
afterAll(() => stack.destroy().finally(removeStacks));

test('a preview on an empty cluster lists every object and creates none', async () => {
  const { stdout, changeSummary } = await stack.preview();
  expect(Object.keys(changeSummary)).toEqual(['create']);
  expect(stdout).toContain('greeters-Greeter/default/hello');
  expect(live('crd', CRD)).toBeNull();
});

test('up returns once the operator and its resource are ready, which the webhook has defaulted', async () => {
  const { outputs } = await stack.up();
  expectReady(1);
  expect(outputs.namespace.value).toBe('sample-system');
  expect(outputs.message.value).toBe('Hello from hello');
  expect(live('deployment', 'hello').metadata.annotations['example.com/stack']).toBe('test/lifecycle');
});

test('a second up changes nothing', async () => {
  expect(changesOf(await stack.up())).toEqual({});
});

test('refresh finds no change, although the operator has filled in its certificate, nor does an up after it', async () => {
  expect(changesOf(await stack.refresh())).toEqual({});
  expect(changesOf(await stack.up())).toEqual({});
});

test('an upgrade replaces only the Job, keeps the certificate, and waits for the new generation', async () => {
  const [secret] = names('secrets', '-n', 'sample-system');
  const certificate = () => live('secret', secret.split('/')[1], 'sample-system').data;
  const [before, oldJobs] = [certificate(), jobs()];
  await stack.setAllConfig({ team: { value: 'core' }, message: { value: 'Good day' } });

  expect(changesOf(await stack.up())).toEqual({ update: expect.any(Number), replace: 1 });
  expectReady(2);
  expect(live('deployment', 'sample', 'sample-system').spec.template.metadata.labels.team).toBe('core');
  expect(before['tls.crt']).toBeTruthy();
  expect(certificate()).toEqual(before);
  expect(jobs()).toHaveLength(1);
  expect(jobs()).not.toEqual(oldJobs);
});

test('destroy lets the operator release its finalizer, and leaves only the CRD and the Namespace', async () => {
  expect(live('greeter', 'hello').metadata.finalizers).toHaveLength(1);
  await stack.destroy();
  expect(live('greeter', 'hello')).toBeNull();
  expect(names('deployments,services,jobs,secrets', '-n', 'sample-system')).toEqual([]);
  expect(names('mutatingwebhookconfigurations,validatingwebhookconfigurations')).toEqual([]);
  expect(live('crd', CRD).metadata.deletionTimestamp).toBeUndefined();
  expect(live('namespace', 'sample-system').status.phase).toBe('Active');
});

test('a later up takes them over, also with a label that has changed since', async () => {
  const { uid } = live('crd', CRD).metadata;
  await stack.setConfig('team', { value: 'other' });
  await stack.up();
  expectReady(1);
  expect(live('crd', CRD).metadata).toMatchObject({ uid, labels: { team: 'other' } });
  expect(live('namespace', 'sample-system').metadata.labels.team).toBe('other');
});
