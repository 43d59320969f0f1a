import type { Kind } from '../../../manifests/kinds';
import { intercepts, type RuleWithOperations } from '../../../manifests/webhooks';
import { unique } from '../../../values/json';
import { isPending } from '../../../values/late';
import { heldCrd } from '../../custom-resources/crds';
import { definedKindsByGroup } from '../../graph/accounts';
import { admissionWebhooksIn } from '../../graph/callers';
import type { Rule } from '../../rule';

export const webhookVersionUnserved: Rule = {
  id: 'webhook-version-unserved',
  level: 'error',
  fix: 'Name a version that the CRD serves.',
  *check(set) {
    for (const { object, at, webhook } of admissionWebhooksIn(set)) {
      const rules = webhook.rules ?? [];
      const serves = (kind: Kind, { apiVersions = [] }: RuleWithOperations) =>
        apiVersions.some((each) => each === '*' || isPending(each) || kind.versions.includes(each));
      for (const [index, rule] of rules.entries()) {
        const named = (rule.apiGroups ?? []).flatMap((group) =>
          (rule.resources ?? []).flatMap((resource) => {
            const plural = resource.split('/')[0];
            return (
              definedKindsByGroup(set)
                .get(group)
                ?.find((kind) => kind.plural === plural) ?? []
            );
          }),
        );
        const missed = unique(named).filter(
          (kind) => !serves(kind, rule) && !rules.some((other) => intercepts([other], kind) && serves(kind, other)),
        );
        for (const { kind, plural, group, versions } of missed) {
          // The server converts a request to any version that the CRD still lists, served or not.
          const listed = heldCrd(set, group, kind)?.spec.versions.some(({ name }) => rule.apiVersions?.includes(name));
          const converted = listed && webhook.matchPolicy !== 'Exact';
          const harm = converted
            ? 'it is asked only for as long as the CRD lists that version'
            : 'these objects are admitted unseen';
          yield {
            object,
            path: `${at}.rules[${index}].apiVersions`,
            level: converted ? 'warning' : 'error',
            message:
              `${webhook.name} matches ${plural}.${group} only in ${rule.apiVersions?.join(', ')}, but the CRD serves ` +
              `${versions.join(', ') || 'no version'}, so ${harm}`,
          };
        }
      }
    }
  },
};
