import type { Install } from '../../install/install';
import type { ReadSettings } from '../../settings/read';
import { childPath, isMap, unlessEmpty, type JsonMap } from '../../values/json';
import { valueAt } from './tree';

/** A chart's values, which are also settings. */
export type Values = JsonMap;

const POD = ['nodeSelector', 'tolerations', 'affinity', 'priorityClassName'] as const;
/** The settings that go on to runtime pods. */
export const FORWARDED = ['labels', 'annotations', 'imagePullSecrets'] as const;

/** The last key of a value's path, which decides its form. */
export type ValueName =
  | (typeof POD)[number]
  | (typeof FORWARDED)[number]
  | 'replicas'
  | 'resources'
  | 'images'
  | 'imageRegistry'
  | 'crds'
  | 'omit';

/** One value that a chart takes. */
export interface Field {
  readonly path: readonly string[];
  readonly name: ValueName;
}

export const pathOf = ({ path }: Field): string => path.reduce<string>(childPath, '');

export const isScalable = ({ kind }: { kind: string }): boolean => kind === 'Deployment' || kind === 'StatefulSet';

const fields = (prefix: readonly string[], names: readonly ValueName[]): Field[] =>
  names.map((name) => ({ path: [...prefix, name], name }));

const workloadFields = (prefix: readonly string[], scalable: boolean): Field[] => [
  ...fields(prefix, [...FORWARDED, ...(scalable ? (['replicas'] as const) : []), 'resources']),
  ...fields([...prefix, 'pod'], POD),
];

/** The values that a chart of this install can offer. */
export const fieldsOf = ({ components }: Install): Field[] => [
  ...workloadFields([], true),
  ...fields([], ['imageRegistry', 'images', 'crds']),
  ...fields(['runtimePods'], components.some((each) => each.runtimePods) ? [...FORWARDED, 'omit'] : []),
  ...components.flatMap((each) => workloadFields(['components', each.name], isScalable(each))),
];

export const offers = (offered: readonly Field[], ...path: string[]): boolean =>
  offered.some((field) => field.path.length === path.length && path.every((key, i) => field.path[i] === key));

/** A copy with `value` at `path`. `undefined` removes it, along with the maps that this empties. */
export function withValue(values: Values, [key = '', ...rest]: readonly string[], value: unknown): Values {
  const { [key]: old, ...others } = values;
  const next = rest.length === 0 ? value : unlessEmpty(withValue(isMap(old) ? old : {}, rest, value));
  return next === undefined ? others : { ...values, [key]: next };
}

export const valuesFrom = (given: readonly Field[], valueOf: (field: Field) => unknown, into: Values = {}): Values =>
  given.reduce((values, field) => withValue(values, field.path, valueOf(field)), into);

// CRDs that are passed in are part of the operator. Only `existing` is a value.
const valueIn = (settings: ReadSettings, { path, name }: Field) =>
  name === 'crds' && settings.crds !== 'existing' ? undefined : valueAt(settings, path);

/** The part of the settings that these values cover. */
export const covered = (settings: ReadSettings, offered: readonly Field[]): Values =>
  valuesFrom(offered, (field) => valueIn(settings, field));

/** The install as it is when none of these values is set, by the user or by the module. */
export function withoutValues(install: Install, offered: readonly Field[]): Install {
  const removed = offered.filter(({ name }) => name !== 'crds');
  return install.withSettings(valuesFrom(removed, () => undefined, install.settings));
}

/** The install with one setting replaced. The value is not checked, so it may be a mark. */
export const probe = (install: Install, path: readonly string[], value: unknown): Install =>
  install.withSettings(withValue(install.settings, path, value));
