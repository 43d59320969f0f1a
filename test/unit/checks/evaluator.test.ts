import { ObjectSet } from '../../../lib/manifests/object-set';
import { boundAccounts, rightsOf } from '../../../lib/rbac/evaluator';
import { clusterRole, edited, NS, RBAC, rule } from './release';

const account = { name: 'gears', namespace: NS };
const rights = (edit) => rightsOf(new ObjectSet(edited(edit).objects), account);
const lease = { verb: 'update', group: 'coordination.k8s.io', resource: 'leases' };
const gears = { verb: 'list', group: 'checked.example.com', resource: 'gears' };

test('a RoleBinding grants in its own namespace only', () => {
  const { can, canSomewhere } = rights(() => {});
  expect([NS, 'other', undefined].map((namespace) => can({ ...lease, namespace }))).toEqual([true, false, false]);
  expect(canSomewhere(lease)).toBe(true);
});

test.each([0, 300])('a rule with names answers only for those, or for some name, beside %d more', (more) => {
  const names = ['a', ...Array.from({ length: more }, (_, index) => `lock-${index}`)];
  const { can, mightForSomeName } = rights((r) => (r.role.rules[0].resourceNames = names));
  expect(['a', 'b', undefined].map((name) => can({ ...lease, namespace: NS, name }))).toEqual([true, false, false]);
  expect([NS, 'other'].map((namespace) => mightForSomeName({ ...lease, namespace }))).toEqual([true, false]);
});

test.each([
  ['User', `system:serviceaccount:${NS}:gears`, true],
  ['User', 'gears', false],
  ['Group', `system:serviceaccounts:${NS}`, true],
  ['Group', 'system:serviceaccounts:other', false],
  ['Group', 'system:authenticated', true],
])('the subject %s %s reaches the account: %s', (kind, name, allowed) => {
  expect(rights((r) => (r.clusterBinding.subjects = [{ kind, name }])).can(gears)).toBe(allowed);
});

test('aggregation follows chains and ends at cycles, and replaces the rules of the role itself', () => {
  const gathering = (name, label) => ({
    ...clusterRole(name, { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [label]: 'true' } }] } }),
    metadata: { name, labels: { [name]: 'true', middle: 'true' } },
  });
  const { can } = rights((r) => {
    r.clusterRole.aggregationRule = {
      clusterRoleSelectors: [{ matchExpressions: [{ key: 'first', operator: 'Exists' }] }],
    };
    const leaf = {
      ...clusterRole('leaf', { rules: [rule('', 'pods', 'get')] }),
      metadata: { name: 'leaf', labels: { middle: 'true' } },
    };
    r.add(gathering('first', 'middle'), gathering('second', 'first'), leaf);
  });
  expect([can({ verb: 'get', group: '', resource: 'pods' }), can(gears)]).toEqual([true, false]);
});

test.each([
  ['cluster-admin', true, true],
  ['admin', false, true],
  ['view', false, false],
  ['system:auth-delegator', false, false],
])('the built-in role %s: can write %s, might write %s', (name, can, might) => {
  const bound = rights((r) => (r.clusterBinding.roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name }));
  expect([bound.can(lease), bound.might(lease)]).toEqual([can, might]);
});

test('an account that several bindings name is listed once', () => {
  expect(boundAccounts(new ObjectSet(edited(() => {}).objects))).toEqual([account]);
});
