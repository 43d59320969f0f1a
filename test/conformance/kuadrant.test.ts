import { readdirSync } from 'node:fs';
import { check } from 'operator-constructs';
import { kuadrant, kuadrantKinds, kuadrantResource } from 'operator-constructs/kuadrant';
import { kindOfCrd } from '../../lib/manifests/crd';
import { flatten } from '../../lib/rbac/permission';
import { containerOf, envOf, errorOf, get, ofKind, rendered, templateOf, warningsOf } from '../support/objects';
import { upstream, upstreamPath } from '../support/upstream';

const crds = upstream('kuadrant/crds.yaml');
const theirs = upstream('kuadrant/install.yaml');
const install = kuadrant({ crds });
const ours = rendered(install);

const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const counterpart = (object) => ours.find((each) => idOf(each) === idOf(object));
const shared = (...kinds) =>
  theirs.filter((each) => kinds.includes(each.kind) && counterpart(each)).map((each) => [idOf(each), each]);
const without = (all, some) => all.filter((each) => !some.includes(each)).sort();

test('the objects are those of the chart, but for those that nothing uses', () => {
  const [before, after] = [[...crds, ...theirs].map(idOf), ours.map(idOf)];
  expect(without(after, before)).toEqual(['Kuadrant/kuadrant', 'Namespace/kuadrant-system']);
  expect(without(before, after)).toEqual([
    // Bound to nobody, and optional.
    'ClusterRole/authorino-authconfig-editor-role',
    'ClusterRole/authorino-authconfig-viewer-role',
    // Not mounted.
    'ConfigMap/limitador-operator-manager-config',
    'ConfigMap/manager-config',
  ]);
  expect(warningsOf(install)).toEqual([]);
});

describe('rights', () => {
  const READ = 'get list watch';
  const ALL = `${READ} create update patch delete`;
  const NO_SUCH_RESOURCE = 'no such resource exists';
  const OWNS_NOTHING = 'the kind owns nothing, and editing finalizers needs no such right';
  const EXAMPLE = 'an example extension, whose CRD and program do not ship';
  const UNUSED = 'the code has no use for it';
  const ELECTION = [
    ['', 'configmaps', ALL, 'leaders are elected through a Lease'],
    [
      'coordination.k8s.io',
      'leases',
      'list watch patch delete',
      'an election only creates, gets and updates its Lease',
    ],
  ];

  // By role: group, resource, verbs, and why we do not grant them.
  const DROPPED = {
    'kuadrant-operator-manager-role': [
      ['', 'leases', ALL, NO_SUCH_RESOURCE],
      ['coordination.k8s.io', 'configmaps', ALL, NO_SUCH_RESOURCE],
      ['', 'serviceaccounts', ALL, UNUSED],
      ['', 'namespaces', READ, UNUSED],
      ['extensions.kuadrant.io', 'threatpolicies', `${READ} update patch`, EXAMPLE],
      ['extensions.kuadrant.io', 'threatpolicies/status', 'get update patch', EXAMPLE],
      ['extensions.kuadrant.io', 'threatpolicies/finalizers', 'update', EXAMPLE],
      ['extensions.kuadrant.io', 'telemetrypolicies/finalizers', 'update', OWNS_NOTHING],
      ['kuadrant.io', 'authpolicies/finalizers', 'update', OWNS_NOTHING],
      ['kuadrant.io', 'ratelimitpolicies/finalizers', 'update', OWNS_NOTHING],
      ['kuadrant.io', 'tokenratelimitpolicies/finalizers', 'update', OWNS_NOTHING],
    ],
    'authorino-operator-manager': [['', 'configmaps/status', 'delete', 'it hands out only get, update and patch']],
    'dns-operator-manager-role': [['kuadrant.io', 'dnshealthcheckprobes/finalizers', 'update', OWNS_NOTHING]],
    'kuadrant-operator-leader-election-role': ELECTION,
    'authorino-operator-leader-election': ELECTION,
    'dns-operator-leader-election-role': ELECTION,
    'developer-portal-leader-election-role': ELECTION,
    'limitador-operator-leader-election-role': [
      ...ELECTION,
      ['', 'leases', ALL, NO_SUCH_RESOURCE],
      ['coordination.k8s.io', 'configmaps', ALL, NO_SUCH_RESOURCE],
    ],
  };
  const ADDED_TO_ELECTIONS = [['events.k8s.io', 'events', 'create patch', 'the same events, through the newer API']];

  const listed = (rows = []) =>
    rows.flatMap(([group, resource, verbs]) => verbs.split(' ').map((verb) => `${group} ${resource} ${verb}`)).sort();
  const triples = ({ rules }) => [...new Set(flatten(rules).map((it) => `${it.group} ${it.resource} ${it.verb}`))];

  test.each(shared('ClusterRole', 'Role'))("%s has upstream's triples, apart from the listed ones", (_id, role) => {
    const [before, after] = [triples(role), triples(counterpart(role))];
    expect(without(before, after)).toEqual(listed(DROPPED[role.metadata.name]));
    expect(without(after, before)).toEqual(listed(role.kind === 'Role' ? ADDED_TO_ELECTIONS : []));
  });

  test.each(shared('ClusterRoleBinding', 'RoleBinding'))(
    '%s binds the same role to the same account',
    (_id, binding) => {
      expect(counterpart(binding)).toMatchObject({ roleRef: binding.roleRef, subjects: binding.subjects });
    },
  );
});

test.each(shared('Deployment'))('%s has the same selector, account and process', (_id, deployment) => {
  const mine = counterpart(deployment);
  const { name, image, command, args, resources, envFrom, volumeMounts } = containerOf(deployment);
  const { serviceAccountName, terminationGracePeriodSeconds, volumes } = templateOf(deployment).spec;
  const present = (fields) => JSON.parse(JSON.stringify(fields));

  expect(mine.spec.selector).toEqual(deployment.spec.selector);
  expect(envOf(mine)).toMatchObject(envOf(deployment));
  expect(Object.keys(envOf(mine)).sort()).toEqual(Object.keys(envOf(deployment)).sort());
  expect(containerOf(mine)).toMatchObject(present({ name, image, command, resources, envFrom, volumeMounts }));
  expect(containerOf(mine).args).toEqual(expect.arrayContaining(args));
  expect(templateOf(mine).spec).toMatchObject(present({ serviceAccountName, terminationGracePeriodSeconds, volumes }));
});

test.each(shared('Service'))('%s has the same selector, labels and ports, but for profiling', (_id, service) => {
  const portsOf = ({ spec }) => spec.ports.map(({ name, port, targetPort }) => ({ name, port, targetPort }));
  const { 'app.kubernetes.io/managed-by': _helm, ...labels } = service.metadata.labels;

  expect(counterpart(service)).toMatchObject({ metadata: { labels }, spec: { selector: service.spec.selector } });
  expect(portsOf(counterpart(service))).toEqual(portsOf(service).filter(({ name }) => name !== 'pprof'));
});

test('the CRDs are emitted whole, and only the largest asks for server-side apply', () => {
  const emitted = ofKind(ours, 'CustomResourceDefinition');
  const marked = emitted.filter(({ metadata }) =>
    JSON.stringify(metadata.annotations).includes('ServerSideApply=true'),
  );

  expect(emitted.map(({ spec }) => spec)).toEqual(crds.map(({ spec }) => spec));
  expect(marked.map(idOf)).toEqual(['CustomResourceDefinition/authpolicies.kuadrant.io']);
});

test('our list of kinds agrees with the CRDs', () => {
  const found = crds.map(kindOfCrd).map(({ hasStatus: _status, ...kind }) => [kind.kind, kind]);
  expect(kuadrantKinds).toEqual(Object.fromEntries(found));
});

test('the whole rendered chart can stand for its CRDs', () => {
  expect(rendered(kuadrant({ crds: [...theirs, ...crds] }))).toEqual(ours);
});

test("the typed resource covers every field of the CRD's spec", () => {
  const { openAPIV3Schema } = get(crds, 'CustomResourceDefinition', 'kuadrants.kuadrant.io').spec.versions[0].schema;
  const filled = ({ type, properties, items }) => {
    if (type === 'array') return Object.entries(filled(items)).map(([key, value]) => ({ [key]: value }));
    if (type !== 'object') return type === 'boolean' || 'text';
    return Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, filled(schema)]));
  };
  const spec = filled(openAPIV3Schema.properties.spec);

  expect(kuadrantResource({ spec }).spec).toEqual(spec);
  expect(get(rendered(kuadrant({ crds, resource: { spec } })), 'Kuadrant').spec).toEqual(spec);
});

describe.each([
  ['given', crds],
  ['managed elsewhere', 'existing'],
])('with the CRDs %s', (_how, given) => {
  const withSample = (file) =>
    kuadrant({ crds: given, resource: false, extraObjects: upstream(`kuadrant/samples/${file}`) });

  test('a window of one day is refused, and the other samples pass', () => {
    const valid = readdirSync(upstreamPath('kuadrant/samples')).filter((file) => !file.startsWith('invalid'));
    expect(valid.flatMap((file) => warningsOf(withSample(file)))).toEqual([]);
    expect(errorOf(withSample('invalid_tokenratelimitpolicy_window_1d.yaml'))).toMatch(
      /has 2 problems:(\n.*\.window: .*){2}$/,
    );
  });
});

test.each(['install', 'before-1003', 'after-1003'])("our Kuadrant rules find nothing in upstream's %s.yaml", (file) => {
  const findings = check([...crds, ...upstream(`kuadrant/${file}.yaml`)]);
  expect(findings.filter(({ rule }) => rule.startsWith('kuadrant-'))).toEqual([]);
});
