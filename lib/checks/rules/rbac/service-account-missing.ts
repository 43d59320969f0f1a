import { kinds } from '../../../manifests/kinds';
import { podsIn } from '../../graph/pods';
import { elsewhere, isAbsent, qualified } from '../../graph/references';
import type { Rule } from '../../rule';

export const serviceAccountMissing: Rule = {
  id: 'service-account-missing',
  level: 'error',
  fix: 'Add the ServiceAccount, or mend the name. If it comes from elsewhere, waive this.',
  *check(set, context) {
    for (const {
      object,
      path,
      account: { name, namespace },
    } of podsIn(set)) {
      if (name === 'default' || !isAbsent(set, context, kinds.ServiceAccount, name, namespace)) continue;
      const hint = elsewhere(set, kinds.ServiceAccount, name);
      const message = `runs as the ServiceAccount ${qualified(name, namespace)}, which nothing here creates${hint}, so no pod is admitted`;
      yield { object, path: `${path}.serviceAccountName`, message };
    }
  },
};
