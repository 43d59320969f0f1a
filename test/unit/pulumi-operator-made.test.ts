import { setTimeout as sleep } from 'node:timers/promises';
import * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { defineCrd } from 'operator-constructs';
import { kuadrant, kuadrantResource } from 'operator-constructs/kuadrant';
import { Operator, Resources } from 'operator-constructs/pulumi';
import { deploy, isSecret, unknown } from '../pulumi/mocks';

// A registration that fails never ends, so a fault would otherwise take minutes to show.
jest.setTimeout(30_000);

const install = (settings = {}) => kuadrant({ crds: 'existing', ...settings });
const patchesIn = ({ resources }) => resources.filter(({ type }) => type.endsWith('Patch'));
const managedFields = [{ manager: 'pulumi-kubernetes-1a2b', operation: 'Apply' }];

/** Runs a program against mocks that answer as a cluster does, where a child takes a moment. */
async function deployLive(program) {
  const finished = [];
  const stateOf = async ({ name, inputs }) => {
    if (name.endsWith('-ready')) await sleep(100);
    if (inputs.kind) finished.push(name);
    const metadata = isSecret(inputs.metadata) ? inputs.metadata.value : inputs.metadata;
    return { ...inputs, metadata: { ...metadata, uid: `uid of ${inputs.kind}`, generation: 3, managedFields } };
  };
  return { ...(await deploy(program, { stateOf })), finished };
}

test('each child gets two patches, which hold no spec and outlive the stack, on the provider of the install', async () => {
  const run = await deployLive(() => {
    const provider = new k8s.Provider('mine', { upsertExistingObjects: true });
    new Operator('k', install(), { provider, retainOnDelete: false, protect: true });
  });
  const patches = patchesIn(run);
  expect(patches.map(({ type, name }) => `${type} ${name}`).sort()).toEqual([
    'kubernetes:limitador.kuadrant.io/v1alpha1:LimitadorPatch k-Kuadrant/kuadrant-Limitador/limitador-exists',
    'kubernetes:limitador.kuadrant.io/v1alpha1:LimitadorPatch k-Kuadrant/kuadrant-Limitador/limitador-ready',
    'kubernetes:operator.authorino.kuadrant.io/v1beta1:AuthorinoPatch k-Kuadrant/kuadrant-Authorino/authorino-exists',
    'kubernetes:operator.authorino.kuadrant.io/v1beta1:AuthorinoPatch k-Kuadrant/kuadrant-Authorino/authorino-ready',
  ]);
  for (const { inputs, opts, provider } of patches) {
    expect(Object.keys(inputs).sort()).toEqual(['apiVersion', 'kind', 'metadata']);
    expect(opts).toMatchObject({ retainOnDelete: true, protect: false });
    expect(provider).toBe(run.find('Kuadrant').provider);
  }
  expect(patches.find(({ name }) => name.endsWith('authorino-ready')).metadata).toMatchObject({
    namespace: 'kuadrant-system',
    annotations: { 'pulumi.com/waitFor': 'condition=Ready', 'operator-constructs/awaited-for': 'uid of Kuadrant/3' },
  });
});

test('the children are looked for beside the resource, also in a namespace that is secret', async () => {
  const run = await deployLive(() => new Operator('k', install({ resource: { namespace: pulumi.secret('edge') } })));
  expect(patchesIn(run).map(({ metadata }) => metadata.namespace)).toEqual(Array(4).fill('edge'));
  for (const { inputs } of patchesIn(run)) expect(isSecret(inputs.metadata)).toBe(true);
});

const policy = { apiVersion: 'kuadrant.io/v1', kind: 'AuthPolicy', metadata: { name: 'later', namespace: 'shop' } };

test.each([
  [
    'a resource that depends on the operator',
    (dependsOn) => new k8s.core.v1.ConfigMap('later', { metadata: {} }, { dependsOn }),
  ],
  ["a later component's resource of the operator's kinds", () => new Resources('later', [policy])],
])('%s waits for the children', async (_what, later) => {
  const { finished } = await deployLive(() => void later(new Operator('k', install())));
  expect(finished.slice(-3)).toEqual([
    ...Array(2).fill(expect.stringMatching(/-ready$/)),
    expect.stringMatching(/^later/),
  ]);
});

test('a resource that is applied apart has its children awaited if it is given the readiness', async () => {
  const { readiness } = install();
  const run = await deployLive(() => new Resources('k', [kuadrantResource({ namespace: 'edge' })], { readiness }));
  expect(patchesIn(run)).toHaveLength(4);
});

test('two components that share a resource share its patches, and both wait for them', async () => {
  const { readiness } = install();
  const run = await deployLive(() => {
    const [, dependsOn] = ['a', 'b'].map(
      (name) => new Resources(name, [kuadrantResource({ namespace: 'edge' })], { readiness }),
    );
    new k8s.core.v1.ConfigMap('later', { metadata: {} }, { dependsOn });
  });
  expect(patchesIn(run)).toHaveLength(4);
  expect(run.finished.at(-1)).toBe('later');
});

test.each([
  [{}, {}, undefined],
  [{ name: 'main', namespace: 'edge' }, {}, [{ name: 'k-Kuadrant/edge/main' }]],
  [{ name: 'main' }, { readiness: [] }, [{ name: 'k-Kuadrant/main' }]],
])(
  'the one Kuadrant resource %j keeps its logical name with %j, and goes before its successor',
  async (resource, options, aliases) => {
    const { find } = await deploy(() => new Operator('k', install({ resource }), options));
    const { name, opts } = find('Kuadrant');
    expect([name, opts.aliases, opts.deleteBeforeReplace]).toEqual(['k-Kuadrant/kuadrant', aliases, true]);
    expect(find('Deployment', 'authorino-operator').opts.deleteBeforeReplace).toBeUndefined();
  },
);

test.each([
  ['`readiness: []`', {}, { readiness: [] }],
  ['skipAwait', { 'pulumi.com/skipAwait': 'true' }, {}],
  ['a waitFor of your own', { 'pulumi.com/waitFor': 'condition=Other' }, {}],
])('%s turns the wait off', async (_what, annotations, options) => {
  const run = await deployLive(() => new Operator('k', install({ resource: { annotations } }), options));
  expect(run.find('Kuadrant')).toBeDefined();
  expect(patchesIn(run)).toEqual([]);
});

test('a preview in which the resource is unknown does not hold back what depends on the operator', async () => {
  const program = () => {
    const dependsOn = new Operator('k', install({ labels: { team: unknown() } }), { onWarning() {} });
    new k8s.core.v1.ConfigMap('later', { metadata: { name: 'later' } }, { dependsOn });
  };
  const run = await deploy(program, { preview: true });
  expect(run.find('ConfigMap', 'later')).toBeDefined();
  expect(patchesIn(run)).toEqual([]);
});

test("the operators start only after an earlier component's CRDs that they need, and wait for no others", async () => {
  const group = 'gateway.networking.k8s.io';
  const crds = ['HTTPRoute', 'TCPRoute'].map((kind) => defineCrd({ group, kind }));
  const approved = { 'api-approved.kubernetes.io': 'unapproved' };
  const { find, waitsFor } = await deploy(() => {
    const given = crds.map((crd) => ({ ...crd, metadata: { ...crd.metadata, annotations: approved } }));
    new Resources('gateway-api', given);
    new Operator('k', install());
  });
  const operator = find('Deployment', 'kuadrant-operator-controller-manager');
  expect(waitsFor(operator, find('CustomResourceDefinition', `httproutes.${group}`))).toBe(true);
  expect(waitsFor(operator, find('CustomResourceDefinition', `tcproutes.${group}`))).toBe(false);
});
