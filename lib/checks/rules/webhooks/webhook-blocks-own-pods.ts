import { idOf } from '../../../manifests/object';
import { admissionWebhooksIn } from '../../graph/callers';
import type { Rule } from '../../rule';
import { gatesPods, reaches } from './pod-admission';

export const webhookBlocksOwnPods: Rule = {
  id: 'webhook-blocks-own-pods',
  level: 'error',
  fix: 'Leave its own namespace out with `namespaceSelector`, or its own pods with `objectSelector`, or set `failurePolicy: Ignore`.',
  *check(set) {
    for (const { object, at, webhook, config, backends } of admissionWebhooksIn(set)) {
      if (!gatesPods(webhook)) continue;
      for (const pods of backends) {
        const verdict = reaches(set, webhook, config.service?.namespace ?? '', pods.labels);
        if (verdict === 'no') continue;
        const doubt = verdict === 'likely' ? ', unless labels on the namespace or its conditions spare them' : '';
        yield {
          object,
          path: at,
          level: doubt ? 'warning' : 'error',
          message: `${webhook.name} must admit the pods of ${idOf(pods.object)}, which serve it, so once they are gone none can start${doubt}`,
        };
      }
    }
  },
};
