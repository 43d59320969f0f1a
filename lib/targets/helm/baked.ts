import type { Install } from '../../install/install';
import { isMap, own, unique } from '../../values/json';
import { ROUNDS, sampleOf } from './samples';
import { mapLeaves, same, valueAt } from './tree';
import { covered, valuesFrom, type Field, type Values } from './values';

// A module is often a wrapper, such as `(s) => operator({ labels, ...s })`. What it does to each setting shows in the
// settings that the install ends up with.

/** The operator, called with a chart's values and a namespace. */
export type Operator = (settings: Values) => Install;

const spread = (first: unknown, second: unknown) => {
  if (isMap(first) && isMap(second)) return { ...first, ...second };
  return Array.isArray(first) && Array.isArray(second) ? [...first, ...second] : (second ?? first);
};

const MODES = {
  /** `{ key: own, ...settings }` */
  default: (value: unknown, given: unknown) => given ?? value,
  /** `{ ...settings, key: own }` */
  fixed: (value: unknown) => value,
  /** `{ ...settings, key: { ...own, ...settings.key } }` */
  first: (value: unknown, given: unknown) => spread(value, given),
  /** `{ ...settings, key: { ...settings.key, ...own } }` */
  last: (value: unknown, given: unknown) => spread(given, value),
};

/** A setting that the module sets itself, and how a given value combines with it. */
export interface Baked {
  readonly key: string;
  readonly value: unknown;
  readonly mode: keyof typeof MODES;
}

/** The settings that the operator gets for these values. */
export function effective(values: Values, baked: readonly Baked[]): Values {
  const own = baked.map(({ key, value, mode }) => [key, MODES[mode](value, values[key])]);
  return { ...values, ...(Object.fromEntries(own) as Values) };
}

/** What the module does to the offered values. A way that no mode describes is left for the comparison to find. */
export function learnBaked(operator: Operator, install: Install, offered: readonly Field[]): Baked[] {
  const settingsFor = (values: Values) => covered(operator(values).settings, offered);
  const unset = covered(install.settings, offered);
  // The last trial names each key that the module sets, to see who wins.
  const rival = ({ path, name }: Field) =>
    ['labels', 'annotations', 'nodeSelector', 'resources'].includes(name) && valueAt(unset, path)
      ? mapLeaves(valueAt(unset, path), () => '7')
      : undefined;
  const trials = [
    ...Array.from({ length: ROUNDS - 1 }, (_, round) => valuesFrom(offered, (each) => sampleOf(each, round, install))),
    valuesFrom(offered, rival),
  ].map((given) => ({ given, got: settingsFor(given) }));
  const normal = (values: Values) => covered(values, offered);

  return unique(offered.map(({ path }) => path[0] ?? '')).flatMap((key): Baked[] => {
    const value = own(unset, key);
    const fits = (mode: Baked['mode']) =>
      trials.every(({ given, got }) => same(normal(effective(given, [{ key, value, mode }]))[key], got[key]));
    const mode = (['default', 'fixed', 'first', 'last'] as const).find(fits) ?? 'default';
    return value === undefined && mode === 'default' ? [] : [{ key, value, mode }];
  });
}
