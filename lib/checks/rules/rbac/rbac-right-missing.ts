import type { Rule } from '../../rule';
import { unmet } from './needs';

export const rbacRightMissing: Rule = {
  id: 'rbac-right-missing',
  level: 'error',
  fix: 'Grant it in a role that is bound to this account, or undo the change that took it away.',
  check: (set, context) => unmet(set, context, 'other'),
};
