import { rightsOf } from '../../../rbac/evaluator';
import { customGroupsReadBy, hasCredentials, ownBindings } from '../../graph/accounts';
import { podsByAccount } from '../../graph/pods';
import type { Rule } from '../../rule';

export const tokenNotMounted: Rule = {
  id: 'token-not-mounted',
  level: 'error',
  fix: 'Set `automountServiceAccountToken: true` on the pod, which overrides its account.',
  *check(set) {
    for (const sharing of podsByAccount(set)) {
      if (sharing.some((pods) => hasCredentials(set, pods))) continue;
      const [{ object, path, account }] = sharing;
      // `use` is checked when the pod is admitted, and needs no token.
      const calls = rightsOf(set, account).permissions.some(({ verb }) => verb !== 'use');
      if (!calls || ownBindings(set, account).length === 0) continue;
      const elects = rightsOf(set, account).canSomewhere({
        verb: 'update',
        group: 'coordination.k8s.io',
        resource: 'leases',
      });
      yield {
        object,
        path: `${path}.automountServiceAccountToken`,
        level: elects || customGroupsReadBy(set, account).length > 0 ? 'error' : 'warning',
        message: `gets no token, so it cannot use the roles of its account ${account.name}`,
      };
    }
  },
};
