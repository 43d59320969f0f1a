import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import * as pulumi from '@pulumi/pulumi';
import { buildSync } from 'esbuild';
import { fromManifests } from 'operator-constructs';
import { configPolicy, configurationPolicy } from 'operator-constructs/config-policy';
import { kuadrant } from 'operator-constructs/kuadrant';
import { openFeature } from 'operator-constructs/openfeature';
import { Operator, Resources } from 'operator-constructs/pulumi';
import sample from '../../examples/sample-operator/operator';
import widgets from '../../examples/widgets/operator';
import { attempt, byId, deploy, isSecret, UNKNOWN, unknown } from '../pulumi/mocks';
import { containerOf, envOf, get, rendered } from '../support/objects';

const quiet = { onWarning() {} };

// A registration that fails never ends, so a fault would otherwise take minutes to show.
jest.setTimeout(30_000);
const object = (kind, name, body, apiVersion = 'v1') => ({ apiVersion, kind, metadata: { name }, ...body });
const install = (given, options?) => deploy(() => new Operator('x', given(), quiet), options);
const list = (given, options?) => deploy(() => new Resources('x', given(), quiet), options);
const preview = { preview: true };

const settings = (late) => ({
  namespace: late('ops'),
  imageRegistry: late('mirror.test/team'),
  labels: { team: late('core'), tier: 'plain' },
  annotations: { 'example.com/note': late('say "$(hi)" $& \\') },
  imagePullSecrets: ['plain', late('one'), { name: late('two') }],
  env: { TOKEN: late('value') },
});
const operators = {
  widgets,
  sample,
  openFeature,
  kuadrant: (given) => kuadrant({ ...given, crds: 'existing' }),
  configPolicy,
  release: fromManifests(rendered(widgets({}))),
};

describe.each(Object.entries(operators))('%s with late settings', (_name, operator) => {
  test('gives the objects that plain settings give', async () => {
    const { objects } = await install(() => operator(settings(pulumi.output)));
    expect(byId(objects)).toEqual(byId(rendered(operator(settings((value) => value)))));
  });

  test('previews every object when they are unknown, and only leaves that depend on them are unknown', async () => {
    const { resources } = await install(() => operator(settings(unknown)), preview);
    const [a, b] = await Promise.all(
      [(text) => text, (text) => `x${text}`].map((change) =>
        install(() => operator(settings((text) => pulumi.output(change(text))))),
      ),
    );
    // Whatever two different sets of values agree on must be known, and the rest unknown.
    const common = (x, y) => {
      if (typeof x !== 'object' || x === null) return x === y ? x : UNKNOWN;
      if (Array.isArray(x)) return x.map((item, index) => common(item, y[index]));
      return Object.fromEntries(Object.keys(x).map((key) => [key, common(x[key], y[key])]));
    };
    const byUrn = (all) => Object.fromEntries(all.map(({ type, name, object }) => [`${type} ${name}`, object]));
    expect(byUrn(resources)).toEqual(common(byUrn(a.resources), byUrn(b.resources)));
  });
});

test('a late namespace that turns out to be watched is served by the webhooks', async () => {
  const given = (namespace) => sample({ namespace, watchNamespaces: ['apps', 'ops'] });
  const { objects } = await install(() => given(pulumi.output('ops')));
  const webhooks = (all) => get(all, 'MutatingWebhookConfiguration').webhooks;
  expect(webhooks(objects)).toEqual(webhooks(rendered(given('ops'))));
});

describe('unknown values', () => {
  test('one that is joined into a flag or a DNS name leaves its neighbours known', async () => {
    const { objects } = await install(() => widgets({ namespace: unknown(), labels: { a: unknown() } }), preview);
    const { args, image } = containerOf(get(objects, 'Deployment'));
    expect(args.filter((arg) => arg === UNKNOWN)).toHaveLength(1);
    expect(image).toBe('example.com/widgets:1.4.0');
    const { spec } = objects.find((each) => each.spec?.dnsNames);
    expect(spec.dnsNames).toContain(UNKNOWN);
    expect(spec.secretName).not.toBe(UNKNOWN);
  });

  test("a Job's hashed name is unknown with its template, and its resource keeps its name", async () => {
    const { find, result } = await install(() => sample({ labels: { a: unknown() } }), preview);
    expect(find('Job')).toMatchObject({ name: 'x-Job/sample-preflight', metadata: { name: UNKNOWN } });
    expect(result.resource('Job', 'sample-preflight')).toBe(find('Job').resource);
  });

  test('one key of a Secret leaves the others known, and Outputs keep their type in a custom resource', async () => {
    const { objects } = await list(
      () => [
        object('Secret', 's', { stringData: { a: unknown(), b: 'b' } }),
        object('A', 'a', { spec: { count: pulumi.output(3), list: pulumi.output([true]) } }, 'a.test/v1'),
      ],
      preview,
    );
    expect(get(objects, 'Secret').data).toEqual({ a: UNKNOWN, b: 'Yg==' });
    expect(get(objects, 'A').spec).toEqual({ count: 3, list: [true] });
  });
});

describe('secrets', () => {
  const secret = (data) => object('Secret', 'inner', { stringData: data });
  const policy = (spec) => object('Wrapper', 'p', { spec }, 'a.test/v1');
  const text = 'kind: Secret\nstringData:\n  a: hunter2\n';

  test.each([
    ['plain data', () => object('Secret', 's', { data: { a: 'aHVudGVyMg==' } }), 'data'],
    ['late data', () => secret({ a: pulumi.output('hunter2') }), 'data'],
    ['data that another tool fills in', () => secret({ a: '${A}' }), 'stringData'],
    ['a wrapped Secret', () => policy({ all: [{ object: secret({ a: 'hunter2' }) }] }), 'spec'],
    ['a wrapped Secret that is late as a whole', () => policy({ it: pulumi.output(secret({ a: 'x' })) }), 'spec'],
    ['a Secret as text', () => policy({ raw: text }), 'spec'],
    ['a Secret as late text', () => policy({ raw: pulumi.output(text) }), 'spec'],
    ['a secret Output', () => policy({ value: pulumi.secret('hunter2') }), 'spec'],
  ])('%s is secret', async (_name, given, field) => {
    const { resources, all } = await list(() => [given()]);
    expect(Object.keys(resources[0].inputs).filter((key) => isSecret(resources[0].inputs[key]))).toEqual([field]);
    expect(JSON.stringify(all.filter(({ custom }) => !custom).map(({ inputs }) => inputs))).not.toContain('hunter2');
  });

  test('a secret Output in the Secret of a typed policy is secret, and arrives intact', async () => {
    const wrapped = (value) => ({ ...secret({ a: value }), metadata: { name: 'inner', namespace: 'apps' } });
    const given = (value) =>
      configPolicy({ policies: [configurationPolicy({ name: 'p', objects: [wrapped(value)] })] });
    const { find } = await install(() => given(pulumi.secret('hunter2')));
    expect(isSecret(find('ConfigurationPolicy').inputs.spec)).toBe(true);
    expect(find('ConfigurationPolicy').object).toEqual(get(rendered(given('hunter2')), 'ConfigurationPolicy'));
  });

  test('a reference to a Secret, or an empty one, hides no diff', async () => {
    const { resources } = await list(() => [policy({ ref: { kind: 'Secret', name: 'a' } }), object('Secret', 'e', {})]);
    expect(resources.flatMap(({ inputs }) => Object.values(inputs)).filter(isSecret)).toEqual([]);
    expect(get(resources, 'Secret').inputs).toEqual(object('Secret', 'e', {}));
  });

  test('a secret stays one in a variable, and when joined into a flag', async () => {
    const env = await install(() => widgets({ env: { TOKEN: pulumi.secret('hunter2') } }));
    expect(envOf(get(env.objects, 'Deployment')).TOKEN).toBe('hunter2');
    expect(env.resources.filter(({ inputs }) => isSecret(inputs.spec))).toEqual([env.find('Deployment')]);
    const flag = await install(() =>
      widgets({ runtimePods: { labels: { a: pulumi.output('a'), b: pulumi.secret('b') } } }),
    );
    expect(isSecret(flag.find('Deployment').inputs.spec)).toBe(true);
  });
});

describe('an Output where a plain value is needed', () => {
  const late = () => pulumi.output('a');

  test.each([
    ['replicas', () => ({ replicas: pulumi.output(2) })],
    ['labels', () => ({ labels: pulumi.output({ a: 'b' }) })],
    ['imagePullSecrets', () => ({ imagePullSecrets: pulumi.output(['a']) })],
    ['watchNamespaces[0]', () => ({ watchNamespaces: [late()] })],
    ['serviceAccount', () => ({ serviceAccount: late() })],
    ['crds', () => ({ crds: pulumi.output('existing') })],
  ])('is refused in %s', async (path, given) => {
    const { error } = await attempt(() => new Operator('x', widgets(given()), quiet));
    expect(error.message).toContain(`${path}: got a late value (a Pulumi Output)`);
  });

  test.each([
    ['a template string', () => [object('ConfigMap', 'c', { data: { a: `x${late()}` } })]],
    ['a key', () => [object('ConfigMap', 'c', { data: { [late()]: 'a' } })]],
    ['a key of a custom resource', () => [object('A', 'a', { spec: { [late()]: 'a' } }, 'a.test/v1')]],
    ["an object's name", () => [object('ConfigMap', late(), {})]],
    ["the whole of a Secret's stringData", () => [object('Secret', 's', { stringData: pulumi.output({ a: 'b' }) })]],
    ['all annotations', () => [{ ...object('Namespace'), metadata: { name: 'n', annotations: pulumi.output({}) } }]],
    ['the list of objects', () => pulumi.output([])],
  ])('is refused in %s, without the help text', async (_name, given) => {
    const { error } = await attempt(() => new Resources('x', given(), quiet));
    expect(error.message).toMatch(/Output|late/);
    expect(error.message).not.toContain('is not supported');
  });

  test('is refused in the namespaces of two objects of one name', async () => {
    const twice = () =>
      [late(), late()].map((namespace) => ({ ...object('ConfigMap'), metadata: { name: 'c', namespace } }));
    const { error } = await attempt(() => new Resources('x', twice(), quiet));
    expect(error.message).toContain('ConfigMap/<late value>/c: is there in several late namespaces');
  });
});

describe('a late value that turns out bad', () => {
  let report;

  beforeAll(() => {
    const entryPoints = [join(__dirname, '../pulumi/refusals.ts')];
    const external = ['@pulumi/*', 'ajv', 'js-yaml', '@cfworker/*'];
    const [{ text }] = buildSync({ entryPoints, bundle: true, platform: 'node', external, write: false }).outputFiles;
    const { stdout, stderr } = spawnSync(process.execPath, { input: text, encoding: 'utf8', cwd: __dirname });
    if (!stdout) throw new Error(stderr);
    report = JSON.parse(stdout);
  });

  test.each([
    ['namespace', /namespace: got a string, but/],
    ['label', /labels\.team: got a string, but/],
    ['image', /images\.agent: got a string, but/],
    ['absent', /annotations\.note: got nothing/],
    ['stringified', /ConfigMap\/stringified data\.a: holds Pulumi's help text/],
    ['encoded', /turned out to be nothing/],
    ['checked', /ConfigMap\/checked metadata\.labels\.a: would be refused/],
    ['hidden', /ConfigMap\/hidden metadata\.labels.*none is shown/],
  ])('stops the whole install, and shows no secret: %s', (name, message) => {
    // Pulumi repeats the error for each field that holds the value.
    const { errors, registered } = report[name];
    expect(errors[0]).toMatch(message);
    expect(errors.join()).not.toMatch(/hunter/i);
    expect(registered).toBe(0);
  });
});
