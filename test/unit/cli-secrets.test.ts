import { cli, scratch } from '../support/cli';
import { base64, configMap, deployment, object, secret } from '../support/plain-manifests';

const { write } = scratch();

const plain = (value) => secret('login', 'ops', { stringData: { password: value } });
const encoded = (value) => secret('login', 'ops', { data: { password: base64(value) } });
const policy = (spec) =>
  object('policy.open-cluster-management.io/v1', 'ConfigurationPolicy', 'p', 'ops', {
    spec: { remediationAction: 'inform', ...spec },
  });
const wrapping = (objectDefinition) =>
  policy({ 'object-templates': [{ complianceType: 'musthave', objectDefinition }] });
const noted = (holder, text) => ({ ...holder, metadata: { ...holder.metadata, annotations: text } });
const yaml = (value) => `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  password: ${base64(value)}\n`;

const FORMS = {
  stringData: (value) => [plain(value)],
  data: (value) => [encoded(value)],
  'a value that is not base64': (value) => [secret('login', 'ops', { data: { password: value } })],
  'a value of the wrong type': (value) => [secret('login', 'ops', { stringData: { password: { inner: [value] } } })],
  'a misspelt field': (value) => [secret('login', 'ops', { stringdata: { password: value } })],
  "a Secret's last-applied annotation": (value) => [
    noted(plain(value), { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(encoded(value)) }),
  ],
  "another tool's copy in an annotation": (value) => [
    noted(wrapping({}), { 'example.com/original': JSON.stringify(wrapping(encoded(value))) }),
  ],
  'a policy': (value) => [wrapping(plain(value))],
  'a policy within a policy': (value) => [
    object('policy.open-cluster-management.io/v1', 'Policy', 'p', 'ops', {
      spec: { 'policy-templates': [{ objectDefinition: wrapping(encoded(value)) }] },
    }),
  ],
  'a policy, under a templated kind': (value) => [wrapping({ ...encoded(value), kind: '{{ $kind }}' })],
  'a policy, as a key named like an image': (value) => [
    wrapping(secret('a', 'ops', { stringData: { image: `example.com/${value}:1` } })),
  ],
  'raw template text': (value) => [
    policy({
      'object-templates-raw': `- objectDefinition:\n    kind: Secret\n    stringData:\n      password: ${value}\n`,
    }),
  ],
  'a manifest in a ConfigMap': (value) => [configMap('c', 'ops', { 'secret.yaml': yaml(value) })],
  'a manifest in base64': (value) => [
    configMap('c', 'ops', undefined, { binaryData: { manifest: base64(yaml(value)) } }),
  ],
  'a copy in a variable': (value) => [
    encoded(value),
    deployment('x', 'ops', { env: [{ name: 'URL', value: `db://u:${value}@db` }] }),
  ],
};

const [OLD, NEW] = ['tr0ub4dor-old', 'c0rrect-horse'];
const LEAK = new RegExp(
  ['tr0ub4', 'c0rrect', base64('tr0ub4'), base64('c0rrec'), base64(yaml(NEW)).slice(-24)].join('|'),
);

test.each(Object.entries(FORMS))('no command prints a value that stands in %s', async (_form, make) => {
  const [before, after] = [write('old.json', make(OLD)), write('new.json', make(NEW))];
  // The same objects with nothing in them, so that whole parts are added and removed.
  const bare = write(
    'bare.json',
    make(NEW).map(({ apiVersion, kind, metadata: { name, namespace } }) => object(apiVersion, kind, name, namespace)),
  );

  for (const format of ['text', 'json', 'markdown']) {
    for (const paths of [
      [before, after],
      [bare, after],
      [before, bare],
    ]) {
      const { status, stdout, stderr } = await cli('diff', ...paths, '--format', format);
      expect([status, stderr]).toEqual([0, '']);
      expect(stdout).not.toMatch(/^(No changes|\[\])/);
      expect(stdout).not.toMatch(LEAK);
    }
  }
  for (const command of ['check', 'images']) {
    const result = await cli(command, after, '--format', 'json');
    expect(result.stderr).toBe('');
    expect(result.stdout).not.toMatch(LEAK);
  }
});

test('the key that changed is named, and what stands beside a wrapped Secret is shown', async () => {
  const both = (value, size) => [
    policy({
      'object-templates': [{ objectDefinition: plain(value) }, { objectDefinition: configMap('c', 'ops', { size }) }],
    }),
  ];

  const { stdout } = await cli('diff', write('old.json', both('a', '1')), write('new.json', both('b', '2')));

  expect(stdout).toContain('[0].objectDefinition.stringData.password: changes (both values are hidden)');
  expect(stdout).toContain('[1].objectDefinition.data.size: changes from "1" to "2"');
});

test('a syntax error in a Secret is reported by its line alone', async () => {
  const path = write(
    'bad.yaml',
    `apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: "${NEW}\n  b: [\n`,
  );

  const { status, stderr } = await cli('check', path);

  expect(status).toBe(2);
  expect(stderr).toMatch(/bad\.yaml:\d+: invalid YAML/);
  expect(stderr).not.toMatch(LEAK);
});
