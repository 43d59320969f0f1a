import type { Rule } from '../rule';

export const configPolicyRules: readonly Rule[] = [];
