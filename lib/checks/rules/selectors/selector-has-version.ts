import { podSelectorOf } from '../../../manifests/workloads';
import { childPath } from '../../../values/json';
import { podsIn } from '../../graph/pods';
import type { Rule } from '../../rule';

const ALWAYS = new Set(['app.kubernetes.io/version', 'helm.sh/chart']);

export const selectorHasVersion: Rule = {
  id: 'selector-has-version',
  level: 'warning',
  fix: 'Take the label out of the selector before the first install. It can stay on the pods.',
  *check(set) {
    for (const { object } of podsIn(set)) {
      for (const [key, value] of Object.entries(podSelectorOf(object)?.matchLabels ?? {})) {
        // A plain `version: v1` usually tells apart workloads that run side by side.
        if (!ALWAYS.has(key) && !(/(^|[-./])(version|chart)$/.test(key) && /\d\.\d/.test(value))) continue;
        const message = `selects by ${key}, but a selector cannot change, so the upgrade to another version is refused`;
        yield { object, path: childPath('spec.selector.matchLabels', key), message };
      }
    }
  },
};
