import { readdirSync } from 'node:fs';
import { ApiObject, App, Chart, JsonPatch, Testing } from 'cdk8s';
import * as plus from 'cdk8s-plus-27';
import { loadManifests } from 'operator-constructs';
import { Operator, Resources } from 'operator-constructs/cdk8s';
import { folderWith } from '../../support/files';
import { containerOf, get, ofKind, rendered, templateOf } from '../../support/objects';
import { Widget, widgets } from '../../support/widgets';

const operator = widgets({
  controllers: [{ reconciles: Widget }],
  webhooks: [{ validates: Widget }],
  runtimePods: { labels: { flag: '--labels' } },
  components: { migrate: { kind: 'Job', image: 'example.com/migrate:1' } },
});
const configMap = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data });
const chartWith = (props = {}, app = Testing.app()) => new Chart(app, 'chart', props);

function synth(fill) {
  const outdir = folderWith();
  const app = new App({ outdir });
  fill(app);
  app.synth();
  return outdir;
}

test("the synthesized file holds render's objects, in its order", () => {
  const install = operator({ labels: { team: 'a' } });
  expect(loadManifests(synth((app) => new Operator(new Chart(app, 'c'), 'widgets', install)))).toEqual(
    rendered(install),
  );
});

test("the chart's namespace is the default, and cluster-scoped objects get none", () => {
  const chart = chartWith({ namespace: 'ops' });
  new Operator(chart, 'widgets', operator());
  expect(chart.toJson()).toEqual(rendered(operator({ namespace: 'ops' })));
  expect(get(chart.toJson(), 'ClusterRole').metadata).not.toHaveProperty('namespace');
});

test("the chart's labels reach pods and runtime pods, and yield to settings and selectors", () => {
  const chart = chartWith({ labels: { env: 'prod', team: 'chart', 'app.kubernetes.io/name': 'platform' } });
  new Operator(chart, 'widgets', operator({ labels: { team: 'a' } }));
  const deployment = get(chart.toJson(), 'Deployment');
  expect(templateOf(deployment).metadata.labels).toMatchObject({
    env: 'prod',
    team: 'a',
    'app.kubernetes.io/name': 'widgets',
  });
  expect(containerOf(deployment).args).toEqual(['--labels=env=prod,team=a']);
});

test('problems surface at synth, and nothing is written', () => {
  const outdir = folderWith();
  const app = new App({ outdir });
  new Operator(new Chart(app, 'c'), 'widgets', operator({ namespace: 'Bad' }));
  expect(() => app.synth()).toThrow(/namespace: got "Bad"/);
  expect(readdirSync(outdir)).toEqual([]);
});

test("the checks see the user's patches, also those made after a first synth", () => {
  const chart = chartWith();
  const construct = new Operator(chart, 'widgets', operator());
  chart.toJson();
  construct.object('Service', 'widgets-webhook').addJsonPatch(JsonPatch.replace('/spec/selector', { app: 'none' }));
  expect(() => chart.toJson()).toThrow(/Service\/widgets-system\/widgets-webhook/);
});

test("a patch to a Job's template changes its name", () => {
  const chart = chartWith();
  const job = new Operator(chart, 'widgets', operator()).object('Job', 'widgets-migrate');
  const before = job.toJson().metadata.name;
  job.addJsonPatch(JsonPatch.add('/spec/template/spec/priorityClassName', 'high'));
  expect(get(chart.toJson(), 'Job').metadata.name).toMatch(/^widgets-migrate-[0-9a-f]{10}$/);
  expect(get(chart.toJson(), 'Job').metadata.name).not.toBe(before);
});

test('a failed patch does not print the Secret', () => {
  const chart = chartWith();
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { a: 'hunter2' } };
  new Resources(chart, 'r', [secret]).object('Secret', 's').addJsonPatch(JsonPatch.test('/data/a', 'x'));
  expect(() => chart.toJson()).toThrow(/^a JSON patch of chart\/r\/Secret-s failed: [^\n]*path\.$/);
});

test('metadata calls and resolvers work as on any ApiObject', () => {
  const resolver = { resolve: (context) => context.value === 'TOKEN' && context.replaceValue('resolved') };
  const chart = chartWith({}, Testing.app({ resolvers: [resolver] }));
  const object = new Resources(chart, 'r', [configMap({ a: 'TOKEN' })]).object('ConfigMap', 'c');
  object.metadata.addLabel('added', 'yes');
  expect(ApiObject.isApiObject(object)).toBe(true);
  expect(chart.toJson()).toEqual([
    { ...configMap({ a: 'resolved' }), metadata: { name: 'c', labels: { added: 'yes' } } },
  ]);
});

test('each install is validated once, however many charts there are', () => {
  const onWarning = jest.fn();
  synth((app) => {
    for (const id of ['a', 'b', 'c'])
      new Operator(new Chart(app, id), 'widgets', operator({ imagePullSecrets: ['s'] }), { onWarning });
  });
  expect(onWarning).toHaveBeenCalledTimes(3);
});

test('a warning is printed once', () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  synth((app) =>
    ['a', 'b'].forEach((id) => new Operator(new Chart(app, id), 'widgets', operator({ annotations: { a: 'b' } }))),
  );
  expect(warn.mock.calls).toEqual([[expect.stringContaining('[runtime-setting-unreachable]')]]);
  warn.mockRestore();
});

test('stages can go into charts of their own', () => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' } };
  const app = Testing.app();
  const [crds, main, resources] = ['crds', 'operator', 'resources'].map((id) => new Chart(app, id));
  new Operator(main, 'widgets', operator({ extraObjects: [widget] }), { stages: { crds, resources } });
  expect(crds.toJson().map(({ kind }) => kind)).toEqual(['Namespace', 'CustomResourceDefinition']);
  expect(resources.toJson().map(({ kind }) => kind)).toEqual(['Widget']);
  expect(ofKind(main.toJson(), 'Deployment')).toHaveLength(1);
});

test('two installs in a chart share their Namespace, unless they disagree on it', () => {
  const pair = (team) => {
    const chart = chartWith({ namespace: 'ops' });
    new Operator(chart, 'a', widgets()({ labels: { team: 'a' } }));
    new Operator(chart, 'b', widgets({ name: 'gadgets', crds: [] })({ labels: { team } }));
    return chart.toJson();
  };
  expect(ofKind(pair('a'), 'Namespace')).toHaveLength(1);
  expect(() => pair('b')).toThrow(/disagree on label "team"/);
});

test('keys such as constructor and __proto__, and null values, are ordinary data', () => {
  const text =
    '{"apiVersion":"x.io/v1","kind":"X","metadata":{"name":"x","labels":{"constructor":"a"}},"spec":{"__proto__":{"constructor":null}}}';
  const dir = synth((app) => {
    const object = new Resources(new Chart(app, 'c'), 'r', [JSON.parse(text)]).object('X', 'x');
    object.metadata.addAnnotation('a', 'b');
    object.addJsonPatch(JsonPatch.remove('/metadata/annotations'));
  });
  expect(JSON.stringify(loadManifests(dir)[0])).toBe(text);
});

test.each(['0o17', '0X1F', '1e1_0', '\tindented\ntext', 'a\u0085b', 'a\u2028b', ' \n'])(
  '%j is reported, as a value or a key',
  (text) => {
    for (const spec of text.includes('\n') ? [{ a: text }] : [{ a: text }, { [text]: 'a' }]) {
      const chart = chartWith();
      new Resources(chart, 'r', [{ apiVersion: 'x.io/v1', kind: 'X', metadata: { name: 'x' }, spec }]);
      expect(() => chart.toJson()).toThrow(/X\/x spec.*the way cdk8s writes it/s);
    }
  },
);

describe("users' cdk8s-plus objects", () => {
  test('Secrets, accounts and resource constants are accepted by shape', () => {
    const chart = chartWith({ namespace: 'ops' });
    const secret = new plus.Secret(chart, 'pull', { metadata: { name: 'pull' } });
    const serviceAccount = new plus.ServiceAccount(chart, 'account', { metadata: { name: 'mine' } });
    new Operator(
      chart,
      'widgets',
      widgets({ watches: [plus.ApiResource.NODES] })({ imagePullSecrets: [secret], serviceAccount }),
    );
    expect(templateOf(get(chart.toJson(), 'Deployment')).spec).toMatchObject({
      imagePullSecrets: [{ name: 'pull' }],
      serviceAccountName: 'mine',
      automountServiceAccountToken: true,
    });
    expect(get(chart.toJson(), 'ClusterRole').rules[0].resources).toEqual(['nodes']);
  });

  test('an account in another namespace is reported', () => {
    const chart = chartWith();
    const serviceAccount = plus.ServiceAccount.fromServiceAccountName(chart, 'account', 'mine');
    new Operator(chart, 'widgets', widgets()({ serviceAccount }));
    expect(() => chart.toJson()).toThrow(/serviceAccount: is in namespace "default"/);
  });

  test("the operator's account can be bound with role.bind", () => {
    const chart = chartWith();
    const { account } = new Operator(chart, 'widgets', widgets()());
    new plus.Role(chart, 'role', { metadata: { namespace: 'shop' } }).bind(account);
    expect(get(chart.toJson(), 'RoleBinding').subjects).toEqual([
      { kind: 'ServiceAccount', name: 'widgets', namespace: 'widgets-system' },
    ]);
  });
});
