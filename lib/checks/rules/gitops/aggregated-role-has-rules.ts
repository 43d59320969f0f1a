import { rolesIn } from '../../graph/accounts';
import type { Rule } from '../../rule';

export const aggregatedRoleHasRules: Rule = {
  id: 'aggregated-role-has-rules',
  level: 'warning',
  fix: 'Leave `rules` out. Put rules of your own into another role that it selects.',
  *check(set) {
    for (const object of rolesIn(set)) {
      if (!object.aggregationRule || !object.rules) continue;
      const harm = object.rules.length > 0 ? 'these rules are lost' : 'each apply wipes them or conflicts';
      yield { object, path: 'rules', message: `is filled in by aggregation, so ${harm}` };
    }
  },
};
