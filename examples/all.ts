import type { Install } from 'operator-constructs';
import { configPolicyInstall } from './config-policy/install';
import { kuadrantInstall } from './kuadrant/install';
import openFeatureInstall from './openfeature/install';
import sample from './sample-operator/operator';
import { widgetsInstall } from './widgets/install';

/** Each example's install, by name. */
export const examples: Readonly<Record<string, Install>> = {
  widgets: widgetsInstall,
  sample: sample(),
  openfeature: openFeatureInstall(),
  kuadrant: kuadrantInstall,
  'config-policy': configPolicyInstall,
};
