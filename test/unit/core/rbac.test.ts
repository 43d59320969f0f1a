import fc from 'fast-check';
import { defineCrd, kindOf, kinds } from 'operator-constructs';
import { ObjectSet } from '../../../lib/manifests/object-set';
import { rightsOf } from '../../../lib/rbac/evaluator';
import { covers, flatten, toRules } from '../../../lib/rbac/permission';
import { containerOf, errorOf, get, ofKind } from '../../support/objects';
import { renderWidgets, Widget, widgets } from '../../support/widgets';

const Gateway = kindOf('gateway.networking.k8s.io/v1', 'Gateway');
const Fleet = defineCrd({ group: 'example.com', kind: 'Fleet', scope: 'Cluster', status: false });
const rights = (objects) => rightsOf(new ObjectSet(objects), { name: 'widgets', namespace: 'widgets-system' });

/** The verbs on each resource, such as `pods: 'get list'`, with `@namespace` and `#name` where they are limited. */
function granted(definition, settings = {}) {
  const verbs = {};
  for (const { verb, resource, name, namespace } of rights(renderWidgets({ events: false, ...definition }, settings))
    .permissions) {
    const key = `${resource}${name ? `#${name}` : ''}${namespace ? `@${namespace}` : ''}`;
    verbs[key] = [...new Set([...(verbs[key]?.split(' ') ?? []), verb])].sort().join(' ');
  }
  return verbs;
}
const WRITE = 'create get list patch update watch';

test('reconciling gives watch, update and status, but no finalizers subresource', () => {
  expect(granted({ controllers: [{ reconciles: Widget }] })).toEqual({
    widgets: 'get list patch update watch',
    'widgets/status': 'get patch update',
  });
});

test('a kind without a status subresource gets no status right', () => {
  expect(granted({ crds: [Fleet], controllers: [{ reconciles: Fleet }] })).not.toHaveProperty('fleets/status');
});

test("owning gives the owner's finalizers, not the child's", () => {
  const verbs = granted({ controllers: [{ reconciles: Widget, owns: [kinds.Service] }] });
  expect(verbs).toMatchObject({ services: WRITE, 'widgets/finalizers': 'update' });
  expect(verbs).not.toHaveProperty('services/finalizers');
});

test('an owner need not be reconciled', () => {
  expect(granted({ owns: [{ owner: Gateway, child: kinds.ConfigMap }] })).toEqual({
    configmaps: WRITE,
    'gateways/finalizers': 'update',
  });
});

test('a reference that does not block needs no finalizers, and adopting needs delete', () => {
  expect(granted({ owns: [{ owner: Gateway, child: kinds.ConfigMap, blocking: false, adopts: true }] })).toEqual({
    configmaps: 'create delete get list patch update watch',
  });
});

test('watching, reading, managing and writing status each give their verbs alone', () => {
  expect(
    granted({ watches: [kinds.Pod], reads: [kinds.Secret], manages: [kinds.Job], writesStatus: [Gateway] }),
  ).toEqual({
    pods: 'get list watch',
    secrets: 'get',
    jobs: 'create delete get list patch update watch',
    'gateways/status': 'get patch update',
  });
});

test('controllers record events in both groups', () => {
  const { can } = rights(renderWidgets({ controllers: [{ reconciles: Widget }] }));
  for (const group of ['', 'events.k8s.io']) {
    expect(['create', 'patch', 'list'].map((verb) => can({ verb, group, resource: 'events' }))).toEqual([
      true,
      true,
      false,
    ]);
  }
});

test('create is never limited by name, and the other lease verbs are', () => {
  expect(granted({ leaderElection: { lease: 'lock' } })).toEqual({
    'events@widgets-system': 'create patch',
    'leases@widgets-system': 'create',
    'leases#lock@widgets-system': 'get update',
  });
});

test('an empty list that should narrow rights is an error', () => {
  expect(errorOf(widgets({ reads: [{ kind: kinds.Secret, names: [] }] })())).toMatch(
    /reads\[0\].names: got an empty list/,
  );
  expect(errorOf(widgets()({ watchNamespaces: [] }))).toMatch(/watchNamespaces: got an empty list/);
});

test('authenticated metrics give the two reviews, and a role for readers', () => {
  const definition = { metrics: { authenticated: true } };
  expect(granted(definition)).toEqual({ tokenreviews: 'create', subjectaccessreviews: 'create' });
  const reader = { kind: 'ServiceAccount', name: 'prometheus', namespace: 'monitoring' };
  const objects = renderWidgets(definition, { metricsReaders: [reader] });
  expect(rightsOf(new ObjectSet(objects), reader).can({ verb: 'get', group: '', resource: '', url: '/metrics' })).toBe(
    true,
  );
});

test('an operator holds what it grants', () => {
  expect(granted({ grants: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] })).toEqual({ pods: 'get' });
});

test('viewer and editor roles are opt-in for each kind', () => {
  expect(ofKind(renderWidgets(), 'ClusterRole')).toEqual([]);
  const objects = renderWidgets({ crds: [Widget, Fleet], aggregate: { view: [Widget, Fleet], edit: [Widget] } });
  const [viewer, editor] = ['viewer', 'editor'].map((name) => get(objects, 'ClusterRole', `widgets-${name}`));
  expect(viewer.metadata.labels['rbac.authorization.k8s.io/aggregate-to-view']).toBe('true');
  expect(viewer.rules).toEqual([
    { apiGroups: ['example.com'], resources: ['fleets', 'widgets'], verbs: ['get', 'list', 'watch'] },
  ]);
  expect(editor.metadata.labels['rbac.authorization.k8s.io/aggregate-to-edit']).toBe('true');
  expect(editor.rules[0].resources).toEqual(['widgets']);
});

describe('watchNamespaces', () => {
  const definition = {
    crds: [Widget, Fleet],
    watchNamespaces: { flag: '--namespaces' },
    watches: [kinds.Secret, kinds.Node],
    owns: [{ owner: Fleet, child: kinds.ConfigMap }],
  };

  test('drives the bindings and the flag, and leaves cluster-scoped kinds and owners cluster-wide', () => {
    const settings = { watchNamespaces: ['b', 'a'] };
    expect(granted(definition, settings)).toEqual({
      nodes: 'get list watch',
      'fleets/finalizers': 'update',
      'secrets@a': 'get list watch',
      'secrets@b': 'get list watch',
      'configmaps@a': WRITE,
      'configmaps@b': WRITE,
    });
    expect(containerOf(get(renderWidgets(definition, settings), 'Deployment')).args).toEqual(['--namespaces=a,b']);
  });

  test('gives two installs different cluster-scoped names', () => {
    const name = (namespace) =>
      get(renderWidgets(definition, { namespace, watchNamespaces: ['a'] }), 'ClusterRoleBinding').metadata.name;
    expect([name('one'), name('two')]).toEqual(['widgets-one', 'widgets-two']);
  });

  test('is refused if the operator cannot be told', () => {
    expect(errorOf(widgets({ watches: [kinds.Secret] })({ watchNamespaces: ['a'] }))).toMatch(
      /watchNamespaces: cannot be honoured/,
    );
  });
});

describe('properties', () => {
  const some = (...values) => fc.uniqueArray(fc.constantFrom(...values), { minLength: 1 });
  const rule = fc.record(
    {
      apiGroups: some('', 'apps', '*'),
      resources: some('pods', 'jobs', 'pods/status', '*/status', '*'),
      verbs: some('get', 'list', 'update', '*'),
      resourceNames: some('a', 'b'),
    },
    { requiredKeys: ['apiGroups', 'resources', 'verbs'] },
  );
  const rules = fc.array(
    fc.oneof(
      { weight: 5, arbitrary: rule },
      fc.record({ nonResourceURLs: some('/a', '/a*', '/a**', '*'), verbs: some('get', '*') }),
    ),
    { maxLength: 5 },
  );
  const requests = [
    ...flatten([
      {
        apiGroups: ['', 'apps', 'x'],
        resources: ['pods', 'jobs', 'pods/status', 'jobs/status', 'x'],
        verbs: ['get', 'list', 'update', 'x'],
        resourceNames: ['a', 'b', 'x'],
      },
    ]),
    ...flatten([{ nonResourceURLs: ['/a', '/ab', '/x'], verbs: ['get', 'x'] }]),
  ];
  const allowed = (list) => {
    const grants = flatten(list);
    return requests.map((request) => grants.some((grant) => covers(grant, request)));
  };
  const options = { seed: 2, numRuns: 150 };

  test('merging rules allows exactly what they allowed', () => {
    fc.assert(
      fc.property(rules, (list) => expect(allowed(toRules(flatten(list)))).toEqual(allowed(list))),
      options,
    );
  });

  test('merged rules do not depend on order or repeats', () => {
    fc.assert(
      fc.property(rules, (list) =>
        expect(toRules(flatten([...list, ...list].reverse()))).toEqual(toRules(flatten(list))),
      ),
      options,
    );
  });

  test('merged rules grant nothing twice', () => {
    const minimal = (list) => {
      const grants = flatten(toRules(flatten(list)));
      expect(grants.filter((a) => grants.some((b) => a !== b && covers(b, a)))).toEqual([]);
    };
    fc.assert(fc.property(rules, minimal), options);
  });

  test('every blocking pair can be created wherever the operator watches', () => {
    const kind = fc.constantFrom(Gateway, kinds.Deployment, kinds.ConfigMap, kinds.Namespace, kinds.ClusterRole);
    const pairs = fc.array(fc.record({ owner: kind, child: kind }), { minLength: 1, maxLength: 4 });
    const property = (owns, watchNamespaces) => {
      const { can } = rights(renderWidgets({ owns, watchNamespaces: { env: 'WATCH' } }, { watchNamespaces }));
      for (const { owner, child } of owns) {
        const namespace = child.scope === 'Cluster' ? undefined : (watchNamespaces?.[0] ?? 'any');
        expect(can({ verb: 'create', group: child.group, resource: child.plural, namespace })).toBe(true);
        const where = owner.scope === 'Cluster' ? undefined : namespace;
        expect(
          can({ verb: 'update', group: owner.group, resource: `${owner.plural}/finalizers`, namespace: where }),
        ).toBe(true);
      }
    };
    fc.assert(fc.property(pairs, fc.option(some('a', 'widgets-system'), { nil: undefined }), property), {
      seed: 3,
      numRuns: 60,
    });
  });
});
