import { check } from 'operator-constructs';
import { cluster } from '../support/kind';
import { cases, casesThatAre } from '../unit/checks/cases';
import { edited, gear, NS, object, release, rule } from '../unit/checks/release';

// kubectl validates a List itself, so only single documents get the server's own answer.
const list = (items) => items.map((item) => JSON.stringify(item)).join('\n');
const apply = (objects, ...flags) =>
  cluster.tryKubectl(['apply', '--server-side', ...flags, '--filename=-'], list(objects));
const dryRun = (objects) => apply(objects, '--dry-run=server');
const rulesFiring = (objects) => check(objects).map((finding) => finding.rule);
const sound = release();

/** What a case changed or added. */
function changes(edit) {
  const before = new Set(sound.objects.map((each) => JSON.stringify(each)));
  return edited(edit).objects.filter((each) => !before.has(JSON.stringify(each)));
}

beforeAll(async () => {
  cluster.createNamespace(NS);
  expect(apply([sound.crd, sound.account])).toMatchObject({ ok: true });
  await cluster.waitForCondition(sound.crd, 'Established');
  await cluster.waitFor('the kind to be served', () => cluster.tryKubectl(['get', 'gears']).ok);
});

afterAll(() => {
  cluster.kubectl(
    ['delete', '--ignore-not-found', '--wait=false', '--filename=-'],
    list([sound.webhooks, sound.crd, sound.namespace]),
  );
});

test('the server accepts the sound release', () => {
  const builtIn = sound.objects.filter(({ apiVersion }) => !apiVersion.startsWith('cert-manager.io/'));
  expect(dryRun(builtIn)).toMatchObject({ ok: true });
});

test.each(casesThatAre('refused'))('$rule: the server refuses $name', ({ edit }) => {
  expect(dryRun(changes(edit))).toMatchObject({
    ok: false,
    stderr: expect.stringMatching(
      /invalid|unsupported role|typed patch object|no matches for kind|cannot unmarshal|illegal base64|quantities must match/i,
    ),
  });
});

test.each(casesThatAre('accepted'))('$rule: the server accepts $name', ({ edit }) => {
  expect(dryRun(changes(edit))).toMatchObject({ ok: true });
});

test.each(Object.entries(cases['field-unknown'].warning))('field-unknown: the server does not know %s', (_, edit) => {
  expect(dryRun(changes(edit)).stderr).toContain('field not declared in schema');
});

test.each(casesThatAre('warning', 'accepted').filter((each) => each.rule === 'pod-security'))(
  'pod-security agrees with the admission of a Pod: $name',
  ({ edit, outcome }) => {
    const { stderr } = dryRun([object('v1', 'Pod', 'trial', { spec: edited(edit).pod })]);
    expect(stderr).toEqual(outcome === 'warning' ? expect.stringContaining('violates PodSecurity') : '');
  },
);

test.each([
  [258_000, false],
  [262_144, true],
])('client-side apply and the rule agree on a CRD with %d more bytes', (bytes, tooLarge) => {
  const { crd } = edited((r) => (r.crd.spec.versions[0].schema.openAPIV3Schema.description = 'x'.repeat(bytes)));
  const { stderr } = cluster.tryKubectl(['apply', '--dry-run=server', '--filename=-'], JSON.stringify(crd));
  expect(/Too long/.test(stderr)).toBe(tooLarge);
  expect(rulesFiring([crd]).includes('too-large-for-client-side-apply')).toBe(tooLarge);
});

test('rules that are said to grant nothing grant nothing', async () => {
  const { role, binding, objects } = edited((r) => {
    r.role.rules = [
      rule('coordination.k8s.io', 'leases', 'create', { resourceNames: ['lock'] }),
      rule('', 'nodes', 'list'),
      rule('', 'pods/*', 'get'),
      rule('', 'secrets', 'get', { resourceNames: ['*'] }),
      rule('', 'configmaps', 'list'),
    ];
  });
  expect(rulesFiring(objects)).toEqual(
    expect.arrayContaining(['rbac-create-by-name', 'rbac-cluster-kind-in-namespace', 'rbac-rule-matches-nothing']),
  );
  apply([role, binding]);
  const as = (args, input?) =>
    cluster.tryKubectl([...args, `--namespace=${NS}`, `--as=system:serviceaccount:${NS}:gears`], input);
  await cluster.waitFor('the binding to take effect', () => as(['get', 'configmaps']).ok);

  const lease = JSON.stringify(object('coordination.k8s.io/v1', 'Lease', 'lock'));
  expect(as(['create', '--filename=-'], lease).stderr).toContain('cannot create resource "leases"');
  expect(as(['get', 'nodes']).stderr).toContain('cannot list resource "nodes"');
  expect(as(['get', `--raw=/api/v1/namespaces/${NS}/pods/a/log`]).stderr).toContain('cannot get resource "pods/log"');
  expect(as(['get', 'secret', 'a']).stderr).toContain('cannot get resource "secrets"');
});

describe('a webhook that cannot be reached', () => {
  /** Whether the webhook is asked about a Gear. A second rule, on marked ConfigMaps, shows when it has taken effect. */
  async function isAsked(version) {
    const { webhooks, crd, objects } = edited((r) => {
      r.crd.spec.versions.push({ ...r.crd.spec.versions[0], name: 'v0', served: false, storage: false });
      r.webhook.name = `${version}.checked.example.com`;
      r.webhook.namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': NS } };
      r.webhook.rules[0].apiVersions = [version];
      r.webhook.rules.push({ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] });
    });
    expect(apply([crd, webhooks])).toMatchObject({ ok: true });
    await cluster.waitFor('the webhook to take effect', () =>
      dryRun([sound.settings]).stderr.includes(`${version}.checked`),
    );
    return {
      asked: !dryRun([gear({})]).ok,
      level: check(objects).find((finding) => finding.rule === 'webhook-version-unserved')?.level,
    };
  }

  test('refuses objects of a served version', async () => {
    expect(await isAsked('v1')).toEqual({ asked: true, level: undefined });
  });

  test('lets objects pass if it names a version that the CRD lacks', async () => {
    expect(await isAsked('v9')).toEqual({ asked: false, level: 'error' });
  });

  test('is still asked if it names a version that the CRD lists and does not serve', async () => {
    expect(await isAsked('v0')).toEqual({ asked: true, level: 'warning' });
  });
});
