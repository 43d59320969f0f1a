import { unmetKeys } from '../../../manifests/selectors';
import { podSelectorOf } from '../../../manifests/workloads';
import { own, unlessEmpty } from '../../../values/json';
import { isPending } from '../../../values/late';
import { few, podsIn } from '../../graph/pods';
import type { Rule } from '../../rule';

export const selectorMismatch: Rule = {
  id: 'selector-mismatch',
  level: 'error',
  fix: 'Give the pod template every label that the selector asks for.',
  *check(set) {
    for (const { object, labels } of podsIn(set)) {
      const selector = podSelectorOf(object);
      if (!selector) continue;
      const unmet = unmetKeys(selector, labels).filter(
        (key) => !isPending(own(labels, key)) && !isPending(own(selector.matchLabels, key)),
      );
      const empty = !unlessEmpty(selector.matchLabels) && !selector.matchExpressions?.length;
      const fault = empty ? 'is empty' : unmet.length > 0 && `does not match its own pods' label ${few(unmet)}`;
      if (fault) yield { object, path: 'spec.selector', message: `${fault}, which the server refuses` };
    }
  },
};
