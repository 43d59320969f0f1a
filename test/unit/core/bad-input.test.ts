import fc from 'fast-check';
import { defineOperator, defineOperatorWith, ProblemsError, render } from 'operator-constructs';
import { shape } from 'operator-constructs/authoring';
import { settingsFields } from '../../../lib/settings/read';
import { envOf, errorOf, get, rendered } from '../../support/objects';
import { Widget, widgets } from '../../support/widgets';

test('one error lists every problem, each with its path, value and fix', () => {
  const operator = widgets({ webhooks: [{ validates: Widget, timeoutSeconds: 45 }], metrics: { port: 9443 } });
  const settings = {
    namespace: 'Ops',
    lables: {},
    labels: { version: '1.0+build', 'app.kubernetes.io/name': 'x' },
    replicas: '2',
  };
  expect(errorOf(operator(settings)).split('\n')).toEqual([
    'operator "widgets" has 7 problems:',
    '  webhooks[0].timeoutSeconds: got 45, but the API server allows 1 to 30. Change it, or omit it for 10.',
    expect.stringMatching(/^ {2}namespace: got "Ops", but it must be lower-case.*Use a name such as/),
    '  lables: is not a known key. Did you mean "labels"?',
    expect.stringMatching(/^ {2}labels.version: got "1.0\+build", but a label value.*make it an annotation/),
    expect.stringMatching(/^ {2}replicas: got "2", but it must be a whole number/),
    '  metrics.port: 9443 is also webhookServer.port, so one listener would fail to start. Choose another port.',
    expect.stringMatching(/^ {2}labels\["app.kubernetes.io\/name"\]: got "x", but the selector/),
  ]);
});

test.each([
  [{ labels: { a: 1 } }, /labels.a: got 1, but it must be text. Put it in quotes/],
  [{ labels: { 'a b': 'c' } }, /got the key "a b"/],
  [{ imagePullSecrets: 'one' }, /imagePullSecrets: got "one", but it must be a list/],
  [{ imageRegistry: 'https://m.io' }, /imageRegistry: .*no scheme/],
  [{ imageRegistry: 'mirror' }, /Docker Hub account/],
  [{ images: { oprator: 'a/b:1' } }, /images.oprator: .*Did you mean "operator"/],
  [{ components: { nope: {} } }, /components.nope: is no component. Use one of: operator/],
  [{ pod: { toleration: [] } }, /pod.toleration: is not a known key. Did you mean "tolerations"/],
  [{ pod: { containers: [{ name: 'manger' }] } }, /Did you mean "manager"/],
  [{ resources: { limits: { memory: '1GB' } } }, /resources.limits.memory: got "1GB"/],
  [{ serviceMonitor: true }, /serviceMonitor: would have no effect/],
  [{ patches: [{ kind: 'Deployment', name: 'widget', merge: {} }] }, /patches\[0\].name: .*Did you mean "widgets"/],
  [{ patches: [{ kind: 'Deployment', edit() {} }] }, /returned nothing/],
  [
    { extraObjects: [{ kind: 'Secret' }] },
    /extraObjects\[0\]: is no Kubernetes object: it needs apiVersion, metadata.name/,
  ],
  [
    { extraObjects: [{ apiVersion: 'v1', kind: 'X', metadata: { name: 'x' }, at: new Date(0) }] },
    /extraObjects\[0\].at: got a Date/,
  ],
  [{ waive: [{ rule: 'no-such-rule', reason: 'x' }] }, /waive\[0\].rule: got "no-such-rule", which is no rule/],
  [{ waive: [{ rule: 'gke-webhook-port', reason: ' ' }] }, /a waiver needs a reason/],
  [{ namespace: { apply() {} } }, /only the Pulumi target can wait/],
  [{ replicas: { apply() {} } }, /replicas: got a late value/],
])('%j is refused', (settings, message) => {
  expect(errorOf(widgets()(settings))).toMatch(message);
});

test('a definition without its essentials names each', () => {
  expect(errorOf(defineOperator({ nmae: 'x' })())).toMatch(
    /Did you mean "name"[^]*name: is required[^]*image: is required/,
  );
});

test('an object that holds itself is refused', () => {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x' } };
  Object.assign(object, { a: object, b: object });
  expect(errorOf([object])).toMatch(/holds itself/);
});

test('secret values are never shown', () => {
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's' },
    stringData: { a: 73519 },
    data: { b: 'hunter2!' },
  };
  expect(errorOf(widgets()({ env: { TOKEN: 73519 }, args: [73519] }))).not.toContain('73519');
  expect(errorOf(widgets()({ extraObjects: [secret] }))).not.toMatch(/73519|hunter2/);
});

test('an operator passed in place of an install says to call it', () => {
  expect(() => render(widgets())).toThrow(/Call it with its settings/);
});

test('any JSON as any setting renders or gives the one error, never a crash', () => {
  const operator = widgets({ controllers: [{ reconciles: Widget }], webhooks: [{ validates: Widget }], metrics: {} });
  const keys = fc.constantFrom('name', 'kind', 'operator', 'labels', 'containers', 'from', 'merge', 'spec', 'metadata');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, true, '', 'manager', 'Deployment'),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const property = (key, given) => {
    const install = operator({ [key]: given });
    try {
      rendered(install);
    } catch (error) {
      expect(error).toBeInstanceOf(ProblemsError);
    }
  };
  fc.assert(fc.property(fc.constantFrom(...Object.keys(settingsFields)), value, property), { seed: 7, numRuns: 1000 });
});

test("an operator's own settings are read and reported with the common ones", () => {
  const operator = defineOperatorWith({ level: shape.oneOf('info', 'debug') }, ({ level = 'info' }) => ({
    name: 'own',
    image: 'example.com/own:1',
    env: { LEVEL: level },
  }));
  expect(envOf(get(rendered(operator({ level: 'debug' })), 'Deployment'))).toEqual({ LEVEL: 'debug' });
  expect(errorOf(operator({ level: 'loud', namespace: '' }))).toMatch(/2 problems[^]*level: got "loud"/);
});
