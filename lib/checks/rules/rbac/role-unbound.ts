import type { PolicyRule } from 'kubernetes-types/rbac/v1';
import { isBuiltInGroup } from '../../../manifests/kinds';
import { sameNamespace } from '../../../manifests/object-set';
import { rulesOf } from '../../../rbac/evaluator';
import {
  bindingsByRole,
  hasCredentials,
  isUnwatched,
  ownBindings,
  rolesIn,
  serviceAccountOf,
  type Role,
} from '../../graph/accounts';
import { namesOf, podsByAccount, podsIn } from '../../graph/pods';
import type { Rule } from '../../rule';

const isForPeople = ({ metadata }: Role) =>
  Object.keys(metadata.labels ?? {}).some((key) => key.startsWith('rbac.authorization.k8s.io/aggregate-to-'));

const watches = ({ verbs }: PolicyRule) => !!verbs?.some((verb) => verb === 'watch' || verb === '*');

export const roleUnbound: Rule = {
  id: 'role-unbound',
  level: 'error',
  fix: "Bind it to the operator's ServiceAccount, or give it the label that a bound role aggregates.",
  *check(set, context) {
    if (context.partial || podsIn(set).length === 0) return;
    const bound = bindingsByRole(set);
    const inUse = new Set([...bound.keys()].flatMap((role) => (role ? rulesOf(role, set) : [])));
    const rightless = podsByAccount(set)
      .map(([pods]) => pods)
      .filter(
        (pods) =>
          serviceAccountOf(set, pods.account) &&
          ownBindings(set, pods.account).length === 0 &&
          hasCredentials(set, pods),
      );
    for (const object of rolesIn(set)) {
      const rules = bound.has(object) ? [] : rulesOf(object, set);
      if (rules.length === 0 || rules.some((rule) => inUse.has(rule)) || isForPeople(object)) continue;
      // Releases ship roles on their own kinds for people to bind. An operator's role names built-in kinds too.
      if (!rules.some(({ apiGroups }) => apiGroups?.some(isBuiltInGroup))) continue;
      const group = rules
        .filter(watches)
        .flatMap(({ apiGroups }) => apiGroups ?? [])
        .find((each) => isUnwatched(set, each));
      const idle = rightless.filter(({ namespace }) => sameNamespace(namespace, object.metadata.namespace));
      if (group !== undefined) {
        yield { object, path: '', message: `is bound to nobody, and so no pod here may watch the kinds of ${group}` };
      } else if (idle.length > 0 && context.whole) {
        const message = `is bound to nobody, while the account of ${namesOf(idle)} has no role at all`;
        yield { object, path: '', level: 'warning', message };
      } else if (object.kind === 'Role') yield { object, path: '', level: 'info', message: 'is bound to nobody' };
    }
  },
};
