import type { Rule } from '../rule';
import { rateWindow, secondResource, thinCrd } from './resources';
import { fixedName } from './wiring';

export const kuadrantRules: readonly Rule[] = [fixedName, secondResource, rateWindow, thinCrd];
