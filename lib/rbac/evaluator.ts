import type { ClusterRole, PolicyRule, RoleBinding, Subject } from 'kubernetes-types/rbac/v1';
import { kinds } from '../manifests/kinds';
import type { KubeObject } from '../manifests/object';
import { sameNamespace, type ObjectSet } from '../manifests/object-set';
import { selects } from '../manifests/selectors';
import { memoize } from '../values/json';
import { coverage, flatten, type Account, type Permission } from './permission';

/** The namespace of permissions from a RoleBinding that names none, and so lands wherever it is applied. */
export const APPLY_NAMESPACE = '(namespace of the install)';

/** What one account may do, as far as a set of objects shows. */
export interface Rights {
  /** Everything granted, each with the namespace of its binding. */
  readonly permissions: readonly Permission[];
  /** Bound roles that the set does not hold, such as `view`. With any, a refusal is not certain. */
  readonly unknownRoles: readonly string[];
  /** Whether the API server would allow the request. Without a namespace, it asks for the whole cluster. */
  can(request: Permission): boolean;
  /** Whether it would be allowed in at least one namespace, for at least one name. */
  canSomewhere(request: Permission): boolean;
}

const CLUSTER_ADMIN: PolicyRule[] = [
  { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
  { nonResourceURLs: ['*'], verbs: ['*'] },
];

/** The rules of a role, with those that aggregation gathers from other roles in the set. */
export function rulesOf(role: KubeObject, set: ObjectSet, seen = new Set<KubeObject>()): PolicyRule[] {
  seen.add(role);
  const { rules, aggregationRule } = role as ClusterRole;
  if (!aggregationRule) return rules ?? [];
  // The aggregation controller overwrites the role's own rules.
  return set
    .of(kinds.ClusterRole)
    .filter((other) => aggregationRule.clusterRoleSelectors?.some((each) => selects(each, other.metadata.labels)))
    .flatMap((other) => (seen.has(other) ? [] : rulesOf(other, set, seen)));
}

function names(subject: Subject, bindingNamespace: string | undefined, account: Account): boolean {
  if (subject.kind === 'ServiceAccount') {
    return subject.name === account.name && sameNamespace(subject.namespace || bindingNamespace, account.namespace);
  }
  if (subject.kind === 'User') return subject.name === `system:serviceaccount:${account.namespace}:${account.name}`;
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${account.namespace}`];
  return subject.kind === 'Group' && groups.includes(subject.name);
}

function evaluate(set: ObjectSet, account: Account): Rights {
  const permissions: Permission[] = [];
  const unknownRoles: string[] = [];
  for (const binding of [...set.of<RoleBinding>(kinds.ClusterRoleBinding), ...set.of<RoleBinding>(kinds.RoleBinding)]) {
    const local = binding.kind === 'RoleBinding';
    const home = local ? binding.metadata.namespace : undefined;
    if (!binding.roleRef || !binding.subjects?.some((subject) => names(subject, home, account))) continue;
    const { kind, name } = binding.roleRef;
    const role = kind === 'Role' ? local && set.find(kinds.Role, name, home) : set.find(kinds.ClusterRole, name);
    const rules = role ? rulesOf(role, set) : kind !== 'Role' && name === 'cluster-admin' ? CLUSTER_ADMIN : undefined;
    if (!rules) unknownRoles.push(name);
    const namespace = local ? (home ?? account.namespace ?? APPLY_NAMESPACE) : undefined;
    for (const each of flatten(rules ?? [])) {
      if (!local) permissions.push(each);
      else if (each.url === undefined) permissions.push({ ...each, namespace });
    }
  }
  const grantsFor = coverage(permissions);
  return {
    permissions,
    unknownRoles,
    can: (request) => grantsFor(request).some(({ namespace }) => !namespace || namespace === request.namespace),
    canSomewhere: (request) =>
      grantsFor(request).length > 0 ||
      (request.name === undefined &&
        permissions.some(({ name }) => name && grantsFor({ ...request, name }).length > 0)),
  };
}

const evaluated = memoize((_set: ObjectSet) => new Map<string, Rights>());

/** The one RBAC evaluator: what may this account do, given these objects? */
export function rightsOf(set: ObjectSet, account: Account): Rights {
  const key = `${account.namespace}/${account.name}`;
  let rights = evaluated(set).get(key);
  if (!rights) evaluated(set).set(key, (rights = evaluate(set, account)));
  return rights;
}
