import type { KubeObject } from '../manifests/object';
import type { ObjectSet } from '../manifests/object-set';
import { needsOf, type Need } from '../rbac/derive';
import { APPLY_NAMESPACE, rightsOf } from '../rbac/evaluator';
import type { ReadIntent } from '../rbac/intent-shape';
import { covers, type Account } from '../rbac/permission';
import { rolesFor } from '../rbac/roles';
import { groupBy, unique } from '../values/json';
import type { Place } from '../values/problem';
import { accountFor } from './survey';

/**
 * The rights that ownership needs, for each account that may create the child and wherever it may, and the roles
 * that grant those which the release lacks.
 */
export function ownerRights(set: ObjectSet, home: string | undefined, owns: ReadIntent['owns'], place: Place) {
  const accounts = [
    ...new Map(
      set.workloads.map((each) => accountFor(each, home)).map((each) => [`${each.namespace}/${each.name}`, each]),
    ).values(),
  ];
  const needs = (owns ?? []).flatMap((pair, index) => {
    const create = { verb: 'create', group: pair.child.group, resource: pair.child.plural };
    const found = accounts.flatMap((account): Need[] => {
      const places = unique(
        rightsOf(set, account)
          .permissions.filter((each) => covers(each, create))
          .map(({ namespace }) => namespace),
      );
      if (places.length === 0) return [];
      if (!account.namespace || places.includes(APPLY_NAMESPACE)) {
        return (
          place
            .at('namespace')
            .report('is not set and the release names none, so `owns` cannot bind a role. Set it.') ?? []
        );
      }
      const reach = places.includes(undefined) ? ('cluster' as const) : (places as string[]);
      // The release has its own rights on the child. Only those that ownership adds are wanted.
      const intent = { owns: [{ ...pair, in: pair.in ?? reach, verbs: ['create'] }] };
      return needsOf(intent, {
        account,
        namespace: account.namespace,
        kind: (group, plural) => set.kind(group, plural),
      });
    });
    if (found.length === 0 && place.problems.length === 0) {
      place
        .at('owns', index, 'child')
        .report(`got ${pair.child.kind}, but no workload of the release may create one. Check the kind.`);
    }
    return found.filter(({ permission }) => permission.verb !== 'create');
  });

  const lacking = needs.filter(({ account, permission }) => !rightsOf(set, account).can(permission));
  const objects: KubeObject[] = [...groupBy(lacking, ({ account }): Account => account)].flatMap(([account, own]) => {
    const name = `${account.name}-owner-references`;
    return rolesFor(
      account,
      own.map(({ permission }) => permission),
      () => ({ role: name, binding: name }),
    );
  });
  return { needs, objects };
}
