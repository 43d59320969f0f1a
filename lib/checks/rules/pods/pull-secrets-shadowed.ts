import { serviceAccountOf } from '../../graph/accounts';
import { few, podsIn } from '../../graph/pods';
import type { Rule } from '../../rule';

export const pullSecretsShadowed: Rule = {
  id: 'pull-secrets-shadowed',
  level: 'warning',
  fix: "List the account's pull secrets on the pod too, and remove blank entries.",
  *check(set) {
    for (const { object, spec, account, path: at } of podsIn(set)) {
      if (!spec.imagePullSecrets?.length) continue;
      const path = `${at}.imagePullSecrets`;
      const names = spec.imagePullSecrets.map(({ name }) => name);
      const hidden = (serviceAccountOf(set, account)?.imagePullSecrets ?? []).flatMap(({ name }) =>
        name && !names.includes(name) ? name : [],
      );
      if (hidden.length > 0) {
        yield { object, path, message: `replaces the pull secrets of its account, so ${few(hidden)} is not used` };
      } else if (!names.every(Boolean)) {
        yield {
          object,
          path,
          message: "has an entry without a name, which pulls nothing and still turns off the account's pull secrets",
        };
      }
    }
  },
};
