import type { KubeObject } from '../manifests/object';
import { ObjectSet } from '../manifests/object-set';
import { originOf } from '../manifests/yaml-read';
import { configPolicyRules } from './config-policy';
import { notices, toFinding } from './notices';
import { openFeatureRules } from './openfeature';
import type { CheckContext, Finding, Hit, Rule, RuleInfo } from './rule';
import { coreRules } from './rules';

export const rules: readonly Rule[] = [...coreRules, ...openFeatureRules, ...configPolicyRules];

/** Every id that a waiver in settings may name. */
export const ruleIds: readonly string[] = [...rules, ...Object.values(notices)].map(({ id }) => id);

/** A finding with the file and line of its object, if that was loaded. */
export function located(rule: RuleInfo, hit: Hit): Finding {
  const origin = originOf(hit.object);
  return { ...toFinding(rule, hit), ...(origin && { file: origin.file, line: origin.line(hit.path) }) };
}

export function runRules(objects: readonly KubeObject[], context: CheckContext): Finding[] {
  const set = new ObjectSet(objects, context.customKinds);
  return rules.flatMap((rule) => [...rule.check(set, context)].map((hit) => located(rule, hit)));
}
