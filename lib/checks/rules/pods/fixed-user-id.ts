import { kindOf } from '../../../manifests/kinds';
import { groupOf } from '../../../manifests/object';
import type { ObjectSet } from '../../../manifests/object-set';
import { memoize } from '../../../values/json';
import { maybeAllowed } from '../../graph/accounts';
import { podsIn } from '../../graph/pods';
import { annotation, OPENSHIFT_INJECT, OPENSHIFT_SECRET } from '../../graph/trust';
import type { Rule } from '../../rule';

const isForOpenShift = memoize((set: ObjectSet) =>
  set.all.some(
    (object) =>
      groupOf(object.apiVersion).endsWith('.openshift.io') ||
      annotation(object, OPENSHIFT_SECRET) ||
      annotation(object, OPENSHIFT_INJECT),
  ),
);

const CONSTRAINTS = kindOf('security.openshift.io/v1', 'SecurityContextConstraints');
const USE_SCC = { verb: 'use', group: 'security.openshift.io', resource: 'securitycontextconstraints' };
// OpenShift hands out ranges from here on, so such an id was picked for its namespace.
const ASSIGNED = 1_000_000_000;

export const fixedUserId: Rule = {
  id: 'fixed-user-id',
  level: 'info',
  fix: "Keep `runAsNonRoot` and remove the ids, as `platform: 'openshift'` does, or let the account use the nonroot-v2 constraint.",
  *check(set) {
    for (const { object, spec, path, containers, account } of podsIn(set)) {
      const fixed = [
        { id: spec.securityContext?.runAsUser, path: `${path}.securityContext.runAsUser` },
        { id: spec.securityContext?.fsGroup, path: `${path}.securityContext.fsGroup` },
        ...containers.map((each) => ({
          id: each.container.securityContext?.runAsUser,
          path: `${each.path}.securityContext.runAsUser`,
        })),
      ].find(({ id }) => typeof id === 'number' && id < ASSIGNED);
      if (!fixed || maybeAllowed(set, account, USE_SCC) || set.of(CONSTRAINTS).length > 0) continue;
      const message = `fixes the id ${fixed.id}, which OpenShift's default constraint refuses`;
      yield { object, path: fixed.path, level: isForOpenShift(set) ? 'warning' : 'info', message };
    }
  },
};
