import type * as admission from 'kubernetes-types/admissionregistration/v1';
import { isKind, kinds } from './kinds';
import { typed, type KubeObject } from './object';

/** A webhook's rule. The types package leaves out `resources` and `scope`. */
export type RuleWithOperations = admission.RuleWithOperations & { resources?: string[]; scope?: string };

/** A mutating or validating webhook. */
export type MutatingWebhook = Omit<admission.MutatingWebhook, 'rules'> & { rules?: RuleWithOperations[] };

export const isWebhookConfiguration = (object: KubeObject): boolean =>
  isKind(object, kinds.MutatingWebhookConfiguration) || isKind(object, kinds.ValidatingWebhookConfiguration);

/** The admission webhooks of a configuration; none for any other object. */
export function webhooksOf(object: KubeObject): MutatingWebhook[] {
  return (isWebhookConfiguration(object) && typed<{ webhooks?: MutatingWebhook[] }>(object).webhooks) || [];
}

/** Whether these webhook rules match some version of a resource, for `operation` or for any. */
export function intercepts(
  rules: readonly RuleWithOperations[] | undefined,
  { group, plural }: { readonly group: string; readonly plural: string },
  operation?: string,
): boolean {
  const has = (values: string[] | undefined, ...wanted: string[]) =>
    !!values?.some((value) => value === '*' || wanted.includes(value));
  return !!rules?.some(
    (rule) =>
      has(rule.apiGroups, group) &&
      has(rule.resources, plural, `${plural}/*`, '*/*') &&
      (!operation || has(rule.operations, operation)),
  );
}
