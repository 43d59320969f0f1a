import { childPath } from '../../../values/json';
import { annotation } from '../../graph/trust';
import type { Rule } from '../../rule';

const HOOK = 'helm.sh/hook';

export const helmHook: Rule = {
  id: 'helm-hook',
  level: 'warning',
  fix: 'Make it an ordinary object, or leave it out if the install works without it.',
  *check(set) {
    for (const object of set.all) {
      const hook = annotation(object, HOOK);
      if (hook === undefined) continue;
      const message = `is a Helm hook (${hook}), which other tools skip, or apply with everything else`;
      yield { object, path: childPath('metadata.annotations', HOOK), message };
    }
  },
};
