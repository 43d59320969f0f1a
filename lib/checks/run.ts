import type { KubeObject } from '../manifests/object';
import { ObjectSet } from '../manifests/object-set';
import { configPolicyRules } from './config-policy';
import { notices, toFinding } from './notices';
import { openFeatureRules } from './openfeature';
import type { CheckContext, Finding, Rule } from './rule';
import { coreRules } from './rules';

export const rules: readonly Rule[] = [...coreRules, ...openFeatureRules, ...configPolicyRules];

/** Every id that a waiver in settings may name. */
export const ruleIds: readonly string[] = [...rules, ...Object.values(notices)].map(({ id }) => id);

export function runRules(objects: readonly KubeObject[], context: CheckContext): Finding[] {
  const set = new ObjectSet(objects, context.customKinds);
  return rules.flatMap((rule) => [...rule.check(set, context)].map((hit) => toFinding(rule, hit)));
}
