import type { Rule } from '../rule';

export const openFeatureRules: readonly Rule[] = [];
