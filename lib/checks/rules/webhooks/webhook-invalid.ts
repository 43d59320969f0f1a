import { kinds } from '../../../manifests/kinds';
import { isPending } from '../../../values/late';
import { admissionWebhooksIn, callersIn } from '../../graph/callers';
import type { Rule } from '../../rule';

export const webhookInvalid: Rule = {
  id: 'webhook-invalid',
  level: 'error',
  fix: 'Mend it, or the API server refuses the object.',
  *check(set) {
    for (const { object, kind, path, config } of callersIn(set)) {
      if (kind !== kinds.APIService && !config.service === !config.url) {
        yield { object, path, message: 'needs either `service` or `url`' };
      }
      if (config.insecureSkipTLSVerify === true && config.caBundle) {
        yield { object, path, message: 'has both `caBundle` and `insecureSkipTLSVerify`' };
      }
    }
    for (const { object, at, webhook } of admissionWebhooksIn(set)) {
      if (!webhook.admissionReviewVersions.some((each) => each === 'v1' || each === 'v1beta1' || isPending(each))) {
        yield { object, path: `${at}.admissionReviewVersions`, message: 'must list v1 or v1beta1' };
      }
      for (const [index, rule] of (webhook.rules ?? []).entries()) {
        for (const field of ['apiGroups', 'apiVersions', 'operations', 'resources'] as const) {
          const values: readonly string[] = rule[field] ?? [];
          const mixed = field !== 'resources' && values.length > 1 && values.includes('*');
          const message = values.length === 0 ? 'may not be empty' : mixed && 'may hold nothing beside "*"';
          if (message) yield { object, path: `${at}.rules[${index}].${field}`, message };
        }
      }
    }
  },
};
