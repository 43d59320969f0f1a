import { budgetsIn } from '../../graph/scaling';
import type { Rule } from '../../rule';

export const budgetInvalid: Rule = {
  id: 'budget-invalid',
  level: 'error',
  fix: 'Keep only `maxUnavailable`, which never blocks a drain.',
  *check(set) {
    for (const { object, spec } of budgetsIn(set)) {
      if (spec.minAvailable === undefined || spec.maxUnavailable === undefined) continue;
      yield { object, path: 'spec', message: 'sets both minAvailable and maxUnavailable, which the server refuses' };
    }
  },
};
