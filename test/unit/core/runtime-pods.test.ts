import fc from 'fast-check';
import { kinds } from 'operator-constructs';
import { containerOf, envOf, errorOf, get, templateOf, warningsOf } from '../../support/objects';
import { renderWidgets, Widget, widgets } from '../../support/widgets';

const runtimePods = {
  images: { agent: { image: 'example.com/agent:1.0.0', env: 'AGENT_IMAGE' } },
  labels: { flag: '--labels', except: ['app', 'internal.example.com/*'] },
  annotations: { flag: '--annotations', encoding: 'key:value' },
  imagePullSecrets: { env: 'PULL_SECRETS' },
};
const operator = (settings, ways = runtimePods) => get(renderWidgets({ runtimePods: ways }, settings), 'Deployment');
const digest = `sha256:${'a'.repeat(64)}`;

test('merged settings are forwarded sorted, each in its encoding', () => {
  const deployment = operator({
    labels: { b: '2', a: '1' },
    annotations: { url: 'https://x' },
    imagePullSecrets: ['z', 'a'],
    runtimePods: { labels: { b: '3' }, imagePullSecrets: ['a', 'm'] },
  });
  expect(containerOf(deployment).args).toEqual(['--labels=a=1,b=3', '--annotations=url:https://x']);
  expect(envOf(deployment).PULL_SECRETS).toBe('z,a,m');
  expect(templateOf(deployment).metadata.labels.b).toBe('2');
});

test('nothing to forward gives no flag', () => {
  expect(containerOf(operator({ labels: {}, imagePullSecrets: [''] })).args).toBeUndefined();
});

test("any text survives the kubelet's expansion", () => {
  const expand = (text) => text.replace(/\$\$|\$\([^)]*\)/g, (found) => (found === '$$' ? '$' : 'EXPANDED'));
  const text = fc.string({ unit: fc.constantFrom('$', '(', ')', 'A', '"', ',', '\n', 'é') });
  const property = (value) => {
    const sent = envOf(
      operator({ annotations: { note: value } }, { annotations: { env: 'NOTES', encoding: 'json' } }),
    ).NOTES;
    expect(JSON.parse(expand(sent))).toEqual({ note: value });
  };
  fc.assert(fc.property(text, property), { seed: 4, numRuns: 150, examples: [['$(A)'], ['$$(A)']] });
});

test('a value that the encoding cannot carry names the key and the way out, which works', () => {
  const annotations = { 'example.com/owners': 'a,b' };
  expect(errorOf(widgets({ runtimePods })({ annotations }))).toMatch(
    /annotations\["example.com\/owners"\]: has a comma.*runtimePods.omit/,
  );
  const deployment = operator({ annotations, runtimePods: { omit: ['example.com/owners'] } });
  expect(containerOf(deployment).args).toBeUndefined();
  expect(templateOf(deployment).metadata.annotations).toEqual(annotations);
});

test("keys that would break the pods are held back with a warning, and Argo CD's in silence", () => {
  const labels = { app: 'x', 'internal.example.com/a': 'x', 'app.kubernetes.io/instance': 'x', team: 'a' };
  expect(containerOf(operator({ labels })).args).toEqual(['--labels=team=a']);
  expect(warningsOf(widgets({ runtimePods })({ labels })).map(({ message }) => message)).toEqual([
    expect.stringMatching(/^app, internal.example.com\/a would break/),
  ]);
});

test('the user is told of each setting that cannot reach the pods', () => {
  const operate = (owns) =>
    widgets({ controllers: [{ reconciles: Widget, owns }] })({ labels: { a: 'b' }, imagePullSecrets: ['s'] });
  expect(warningsOf(operate([kinds.Deployment])).map(({ rule, path }) => `${rule} ${path}`)).toEqual([
    'runtime-setting-unreachable labels',
    'runtime-setting-unreachable imagePullSecrets',
  ]);
  expect(warningsOf(operate([kinds.ConfigMap]))).toEqual([]);
});

test('runtime images take overrides and the mirror, and are listed', () => {
  const settings = { imageRegistry: 'mirror.example.com', images: { agent: { digest } } };
  expect(envOf(operator(settings)).AGENT_IMAGE).toBe(`mirror.example.com/agent:1.0.0@${digest}`);
  expect(widgets({ runtimePods })(settings).images).toEqual([
    `mirror.example.com/agent:1.0.0@${digest}`,
    'mirror.example.com/widgets:1.0.0',
  ]);
});

test('an image can go as repository and tag, and refuses a digest where the tag becomes a label', () => {
  const agent = { image: 'example.com/agent:1.0.0', env: 'IMAGE', tag: { env: 'TAG' } };
  expect(envOf(operator({ images: { agent: { digest } } }, { images: { agent } }))).toEqual({
    IMAGE: 'example.com/agent',
    TAG: `1.0.0@${digest}`,
  });
  const strict = widgets({ runtimePods: { images: { agent: { ...agent, tagIsLabel: true } } } });
  expect(errorOf(strict({ images: { agent: { digest } } }))).toMatch(/images.agent: .*cannot have a digest/);
});

test('setting a forwarding flag or variable by hand is refused', () => {
  const message = errorOf(widgets({ runtimePods })({ args: ['--labels=a=b'], env: { AGENT_IMAGE: 'x' } }));
  expect(message).toMatch(/args\[0\]: sets --labels, which is derived from `labels`/);
  expect(message).toMatch(/env.AGENT_IMAGE: sets AGENT_IMAGE, which is derived from `images.agent`/);
});
