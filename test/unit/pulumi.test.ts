import * as k8s from '@pulumi/kubernetes';
import * as pulumi from '@pulumi/pulumi';
import { defineOperator, kindOf } from 'operator-constructs';
import { Operator, Resources } from 'operator-constructs/pulumi';
import widgets, { Widget } from '../../examples/widgets/operator';
import { attempt, deploy, valueOf } from '../pulumi/mocks';

const quiet = { onWarning() {} };

// A registration that fails never ends, so a fault would otherwise take minutes to show.
jest.setTimeout(30_000);
const object = (apiVersion, kind, name, body = {}, namespace = 'apps') => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...body,
});
const widget = (name = 'one') => object(Widget.spec.group + '/' + Widget.spec.versions[0].name, 'Widget', name);
const configMap = (name, data = {}) => object('v1', 'ConfigMap', name, { data });
const deployment = (name) =>
  object('apps/v1', 'Deployment', name, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: 'example.com/app:1' }] } },
    },
  });
const operator = (settings = {}, options = {}) => new Operator('w', widgets(settings), { ...quiet, ...options });
const annotation = (resource, key) => resource.metadata.annotations?.[`pulumi.com/${key}`];
const other = defineOperator({ name: 'other', image: 'example.com/other:1.0.0' });

describe('resources', () => {
  test('each object has the token of its group, version and kind, with `core` for the core group', async () => {
    const { find } = await deploy(() => operator({ extraObjects: [widget()] }));
    expect(find('Namespace').type).toBe('kubernetes:core/v1:Namespace');
    expect(find('ServiceAccount').type).toBe('kubernetes:core/v1:ServiceAccount');
    expect(find('Deployment').type).toBe('kubernetes:apps/v1:Deployment');
    expect(find('CustomResourceDefinition').type).toBe('kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition');
    expect(find('Widget').type).toBe(`kubernetes:${widget().apiVersion}:Widget`);
  });

  test('logical names outlast a change of namespace, labels and image, and a late namespace', async () => {
    const names = async (settings) => (await deploy(() => operator(settings))).resources.map(({ name }) => name).sort();
    const before = await names({});
    expect(before).toContain('w-Deployment/widgets');
    expect(await names({ namespace: 'ops', labels: { a: 'b' }, imageRegistry: 'mirror.test' })).toEqual(before);
    expect(await names({ namespace: pulumi.output('ops') })).toEqual(before);
  });

  test.each(['provider', 'providers', 'parent'])('children use a provider that is given through `%s`', async (way) => {
    const { resources, result, all } = await deploy(() => {
      const provider = new k8s.Provider('mine', { upsertExistingObjects: true });
      const parent = new pulumi.ComponentResource('test:index:Team', 'team', {}, { providers: [provider] });
      return operator({}, { [way]: { provider, providers: [provider], parent }[way] });
    });
    expect(resources.filter(({ provider }) => !provider.includes('::mine::'))).toEqual([]);
    expect(resources.every(({ opts }) => opts.parent === result)).toBe(true);
    expect(all.filter(({ type }) => type.startsWith('pulumi:providers'))).toHaveLength(1);
  });

  test('top-level fields and keys named like those of Object reach the provider', async () => {
    const given = { ...configMap('odd', { constructor: 'a', toString: 'b' }), future: { on: true } };
    expect((await deploy(() => new Resources('r', [given], quiet))).objects).toEqual([given]);
  });

  test('a key that Pulumi would drop is refused', async () => {
    const given = [configMap('odd', JSON.parse('{"__proto__":"a"}')), object('a.test/v1', 'A', 'a', { id: 1 })];
    const { error } = await attempt(() => new Resources('r', given, quiet));
    expect(error.message).toContain('ConfigMap/apps/odd data.__proto__: is a key that Pulumi drops');
    expect(error.message).toContain('A/apps/a id: is a key');
  });

  test('a custom resource that moves to another version of its kind stays the same resource', async () => {
    const crd = { ...Widget, spec: { ...Widget.spec } };
    const [first] = Widget.spec.versions;
    crd.spec.versions = [first, { ...first, name: 'v0', storage: false }];
    const { find } = await deploy(() => operator({ crds: [crd], extraObjects: [widget()] }));
    expect(find('Widget').opts.aliases).toEqual([{ type: 'kubernetes:example.com/v0:Widget' }]);
  });

  test('all problems come in one error, and nothing is registered', async () => {
    const { error, resources } = await attempt(() => operator({ namespace: 'No', labels: { a: 'b c' } }));
    expect(error.message).toMatch(/has 2 problems:\n.*namespace.*\n.*labels\.a/);
    expect(resources).toEqual([]);
  });

  test('plain objects are checked, unless the finding is waived', async () => {
    const given = deployment('app');
    given.spec.selector.matchLabels.app = 'other';
    const { error } = await attempt(() => new Resources('r', [given], quiet));
    const [, rule] = /Deployment\/apps\/app spec\.selector.*\[([\w-]+)\]/.exec(error.message);
    const waive = [{ rule, reason: 'A transformation mends it.' }];
    expect((await deploy(() => new Resources('r', [given], { waive, ...quiet }))).objects).toEqual([given]);
  });

  test('an operator that was not called, or an Output of an install, is refused', async () => {
    expect((await attempt(() => new Operator('w', widgets))).error.message).toContain('Call the operator first');
    const late = pulumi.output('ops').apply((namespace) => widgets({ namespace }));
    expect((await attempt(() => new Operator('w', late))).error.message).toContain('not an Output of one');
  });
});

describe('order', () => {
  test('each stage waits for the one before, and a Deployment and its Service not for each other', async () => {
    const { find, waitsFor, resources } = await deploy(() => operator({ extraObjects: [widget()] }));
    const [workload, service] = [find('Deployment'), find('Service', 'widgets-webhook')];
    const early = resources.filter(({ kind }) => /^(Namespace|Custom|ServiceAccount|Cert|Issuer)|Role/.test(kind));
    expect(early.filter((each) => !waitsFor(workload, each))).toEqual([]);
    expect([waitsFor(workload, service), waitsFor(service, workload)]).toEqual([false, false]);
    const webhooks = find('ValidatingWebhookConfiguration');
    expect([waitsFor(webhooks, workload), waitsFor(webhooks, service)]).toEqual([true, true]);
    expect(resources.filter((each) => !waitsFor(find('Widget'), each))).toEqual([find('Widget')]);
  });

  test("`Resources` of an operator's kind wait for all of it, unasked, and others do not", async () => {
    const { find, waitsFor, resources } = await deploy(() => {
      operator();
      new Resources('r', [widget(), configMap('plain')], quiet);
    });
    const operators = resources.filter(({ name }) => name.startsWith('w-'));
    expect(operators.filter((each) => !waitsFor(find('Widget'), each))).toEqual([]);
    expect(operators.filter((each) => waitsFor(find('ConfigMap'), each))).toEqual([]);
  });

  test("the component's `dependsOn` and timeouts reach each child", async () => {
    const customTimeouts = { create: '1m' };
    const { find, result } = await deploy(() => {
      const first = operator();
      new Resources('r', [configMap('plain')], { dependsOn: first, customTimeouts });
      return first;
    });
    expect(find('ConfigMap').opts.dependsOn[0]).toBe(result);
    expect(find('ConfigMap').opts.customTimeouts).toEqual(customTimeouts);
  });

  test('the edges between two large steps grow with their sum', async () => {
    const names = Array.from({ length: 40 }, (_, index) => `n${index}`);
    const objects = names.flatMap((name) => [configMap(name), deployment(name)]);
    const { resources, find, waitsFor } = await deploy(() => new Resources('r', objects, quiet));
    expect(resources.flatMap(({ opts }) => opts.dependsOn).length).toBeLessThan(objects.length);
    expect(names.every((name) => waitsFor(find('Deployment', 'n0'), find('ConfigMap', name)))).toBe(true);
  });
});

describe('waiting', () => {
  test('a CRD is awaited until Established, and a webhook that fails closed until it has its CA', async () => {
    const { find } = await deploy(() => operator());
    expect(annotation(find('CustomResourceDefinition'), 'waitFor')).toBe('condition=Established');
    expect(annotation(find('ValidatingWebhookConfiguration'), 'waitFor')).toBe(
      'jsonpath={.webhooks[0].clientConfig.caBundle}',
    );
  });

  test('a Service is not awaited if no pod of the install will back it', async () => {
    const backed = (await deploy(() => operator())).find('Service', 'widgets-webhook');
    expect(annotation(backed, 'skipAwait')).toBeUndefined();
    const service = object('v1', 'Service', 's', { spec: { selector: { app: 'later' }, ports: [{ port: 80 }] } });
    const idle = { ...deployment('later'), spec: { ...deployment('later').spec, replicas: 0 } };
    const { find } = await deploy(() => new Resources('r', [service, idle], quiet));
    expect(annotation(find('Service'), 'skipAwait')).toBe('true');
  });

  test('`readiness` becomes conditions, and an annotation of your own wins', async () => {
    const readiness = [
      {
        kind: kindOf(widget().apiVersion, 'Widget'),
        condition: 'Ready',
        status: { field: 'phase', equals: 'Done' },
        generationField: 'seen',
      },
    ];
    const own = widget('own');
    own.metadata.annotations = { 'pulumi.com/waitFor': 'condition=Mine' };
    const { find } = await deploy(() => new Resources('r', [widget(), own, configMap('c')], { readiness }));
    expect(JSON.parse(annotation(find('Widget', 'one'), 'waitFor'))).toEqual([
      'jsonpath={[?@.seen == $.metadata.generation]}',
      'condition=Ready',
      'jsonpath={.status.phase}=Done',
    ]);
    expect(annotation(find('Widget', 'own'), 'waitFor')).toBe('condition=Mine');
    expect(find('ConfigMap').metadata.annotations).toBeUndefined();
  });
});

describe('retention', () => {
  const retained = ({ resources }) => resources.filter(({ opts }) => opts.retainOnDelete).map(({ kind }) => kind);
  const twinIn = ({ all }) => all.find(({ type }) => type === 'pulumi:providers:kubernetes');

  test('CRDs and the Namespace are retained, unless `retainOnDelete` is false', async () => {
    expect(retained(await deploy(() => operator())).sort()).toEqual(['CustomResourceDefinition', 'Namespace']);
    expect(retained(await deploy(() => operator({}, { retainOnDelete: false })))).toEqual([]);
  });

  test('they alone get a twin of the default provider that takes objects over, and force their fields', async () => {
    const config = { 'kubernetes:context': 'prod', 'kubernetes:kubeconfig': 'text', 'project:other': 'x' };
    const run = await deploy(() => operator(), { config });
    const sdkInputs = twinIn(await deploy(() => new k8s.Provider('p', { upsertExistingObjects: true }))).inputs;
    expect(twinIn(run).inputs).toEqual({
      upsertExistingObjects: sdkInputs.upsertExistingObjects,
      context: 'prod',
      kubeconfig: { [pulumi.runtime.specialSigKey]: pulumi.runtime.specialSecretSig, value: 'text' },
    });
    for (const each of run.resources) {
      expect(each.provider.includes('::w-retained::')).toBe(!!each.opts.retainOnDelete);
      expect(annotation(each, 'patchForce') === 'true').toBe(!!each.opts.retainOnDelete);
    }
  });

  test('a stack that forbids the default provider gets no twin of it', async () => {
    const config = { 'pulumi:disable-default-providers': '["kubernetes"]' };
    expect(twinIn(await deploy(() => operator(), { config }))).toBeUndefined();
  });

  test('a provider that would refuse them draws one warning, which `retainedProvider` answers', async () => {
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
    await deploy(() => {
      const provider = new k8s.Provider('mine');
      operator({}, { provider });
      new Operator('o', other(), { provider, ...quiet });
    });
    expect(warn.mock.calls).toEqual([[expect.stringContaining('upsertExistingObjects: true')]]);
    const { find } = await deploy(() => {
      const retainedProvider = new k8s.Provider('adopting', { upsertExistingObjects: true });
      operator({}, { provider: new k8s.Provider('mine'), retainedProvider });
    });
    expect(find('Namespace').provider).toContain('::adopting::');
    expect(find('Deployment').provider).toContain('::mine::');
    expect(warn).toHaveBeenCalledTimes(1);
    warn.mockRestore();
  });
});

describe('two installs in one namespace', () => {
  const both = (first, second, options = () => ({})) => {
    operator({ namespace: 'ops', ...first }, options('a'));
    new Operator('o', other({ namespace: 'ops', ...second }), { ...quiet, ...options('b') });
  };

  test('share its resource, and both wait for it', async () => {
    const { find, waitsFor } = await deploy(() => both({}, {}));
    expect(waitsFor(find('Deployment', 'other'), find('Namespace'))).toBe(true);
  });

  test("the second one's labels are patched in", async () => {
    const { resources } = await deploy(() => both({}, { namespaceLabels: { mesh: 'on' } }));
    const patch = resources.find(({ type }) => type === 'kubernetes:core/v1:NamespacePatch');
    expect(patch.metadata).toMatchObject({ name: 'ops', labels: { mesh: 'on' } });
    expect(patch.opts.retainOnDelete).toBe(true);
  });

  test('may not disagree on a label', async () => {
    const { error } = await attempt(() => both({ labels: { team: 'a' } }, { labels: { team: 'b' } }));
    expect(error.message).toContain('Namespace/ops: comes from two installs that disagree on label "team"');
  });

  test('have one each under different providers', async () => {
    const options = (name) => ({ provider: new k8s.Provider(name, { upsertExistingObjects: true }) });
    const { resources } = await deploy(() => both({ labels: { team: 'a' } }, { labels: { team: 'b' } }, options));
    expect(resources.filter(({ type }) => type.endsWith(':Namespace'))).toHaveLength(2);
  });
});

describe('what the component exposes', () => {
  test('namespace and account are known in a preview, and carry a dependency', async () => {
    const { result, find } = await deploy(() => operator({ namespace: 'ops' }), { preview: true });
    const account = { kind: 'ServiceAccount', name: 'widgets', namespace: 'ops' };
    expect(await valueOf(pulumi.output(result.account))).toEqual(account);
    expect(await valueOf(result.namespace)).toBe('ops');
    expect((await result.namespace.allResources()).has(find('Namespace').resource)).toBe(true);
    expect((await result.account.name.allResources()).has(find('ServiceAccount').resource)).toBe(true);
  });

  test('the Deployment, the Services, and each resource by kind and name', async () => {
    const { result, find, resources } = await deploy(() => operator());
    expect(k8s.apps.v1.Deployment.isInstance(result.deployment)).toBe(true);
    expect(await valueOf(result.deployment.metadata.name)).toBe('widgets');
    expect(result.services['widgets-webhook']).toBe(find('Service', 'widgets-webhook').resource);
    expect(result.resource('Deployment', 'widgets')).toBe(result.deployment);
    expect(result.resources).toHaveLength(resources.length);
    expect(() => result.resource('Deployment', 'widget')).toThrow('Did you mean "widgets"?');
  });

  test('a name that is in two namespaces needs the namespace', async () => {
    const twice = ['a', 'b'].map((namespace) => object('v1', 'ConfigMap', 'c', {}, namespace));
    const { result, find } = await deploy(() => new Resources('r', twice));
    expect(result.resource('ConfigMap', 'c', 'b')).toBe(find('ConfigMap', 'c', 'b').resource);
    expect(() => result.resource('ConfigMap', 'c')).toThrow('Name the namespace too');
  });
});
