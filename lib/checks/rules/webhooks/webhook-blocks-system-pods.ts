import { admissionWebhooksIn } from '../../graph/callers';
import type { Rule } from '../../rule';
import { gatesPods, reaches } from './pod-admission';

export const webhookBlocksSystemPods: Rule = {
  id: 'webhook-blocks-system-pods',
  level: 'warning',
  fix: 'Leave kube-system out with `namespaceSelector`, or let pods opt in with `objectSelector`.',
  *check(set) {
    for (const { object, at, webhook } of admissionWebhooksIn(set)) {
      if (!gatesPods(webhook) || reaches(set, webhook, 'kube-system', {}) === 'no') continue;
      const message = `${webhook.name} must admit the pods of kube-system, so while it is down, DNS and network pods cannot start`;
      yield { object, path: at, message };
    }
  },
};
