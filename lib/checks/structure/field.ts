import { isMap, put, type JsonMap } from '../../values/json';
import { isPending } from '../../values/late';
import { suggest } from '../../values/problem';
import type { TextRule } from '../../values/shape';

// Unlike a `shape`, a field copies nothing and builds no path unless it is at fault, since every object of every
// install passes through here. Its messages never hold the value, which may be a secret.

/** The ways in which a field can be at fault. `late` is no fault, but a part that is not known yet. */
export type Fault = 'malformed' | 'invalid' | 'repeated' | 'unknown' | 'late';

/** A walk through one object. */
export interface Walk {
  readonly trail: (string | number)[];
  report(fault: Fault, message: string, ...below: (string | number)[]): void;
}

/** Judges a value, and returns one of the right type: the same value if it is sound, a blank one at worst. */
export type Field = (value: unknown, walk: Walk) => unknown;

const SILENT: Walk = { trail: [], report() {} };

function typeOf(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'string') return 'text';
  return typeof value === 'object' ? 'a map' : `a ${typeof value}`;
}

function mistyped(value: unknown, wanted: string, walk: Walk): void {
  if (isPending(value)) walk.report('late', '');
  // The server reads a null as the blank value of its type.
  else if (value !== null && value !== undefined)
    walk.report('malformed', `is ${typeOf(value)}, but must be ${wanted}`);
}

function visit(field: Field, key: string | number, value: unknown, walk: Walk): unknown {
  walk.trail.push(key);
  const result = field(value, walk);
  walk.trail.pop();
  return result;
}

/** A finding's message, from what a text rule says. */
export const refused = (fault: string) => `would be refused: ${fault.replace(/\.$/, '')}`;

export const anything: Field = (value) => value;

export const textLike =
  (rule?: TextRule): Field =>
  (value, walk) => {
    if (typeof value === 'string') {
      const fault = rule && !isPending(value) && rule(value);
      if (fault) walk.report('invalid', refused(fault));
      return value;
    }
    const scalar = typeof value === 'number' || typeof value === 'boolean';
    mistyped(value, scalar ? 'text. Put it in quotes' : 'text', walk);
    return scalar ? String(value) : '';
  };

export const text = textLike();

/** Text that passes `rule`, or is empty and so counts as not set. */
export const unsetOr = (rule: TextRule): Field => textLike((value) => (value ? rule(value) : undefined));

export const oneOf = (...allowed: string[]): Field =>
  unsetOr((value) => (allowed.includes(value) ? undefined : `it must be one of ${allowed.join(', ')}`));

export const flag: Field = (value, walk) => {
  if (typeof value === 'boolean' || isPending(value)) return value;
  mistyped(value, 'true or false', walk);
  return value === 'true';
};

export const integer =
  (min: number, max = Infinity): Field =>
  (value, walk) => {
    if (isPending(value)) return value;
    if (typeof value !== 'number' || !Number.isInteger(value)) {
      mistyped(value, 'a whole number', walk);
      return Math.trunc(Number(typeof value === 'string' && value)) || min;
    }
    const range = max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
    if (value < min || value > max) walk.report('invalid', refused(`it must be ${range}`));
    return value;
  };

/** `ifNumber` for a number, `otherwise` for anything else. */
export const numberOr =
  (ifNumber: Field, otherwise: Field): Field =>
  (value, walk) =>
    (typeof value === 'number' ? ifNumber : otherwise)(value, walk);

/** What may not repeat among the items of a list: its name in a message, and how to read it. */
export type Key<T> = readonly [what: string, of: (item: T) => unknown];

export const list =
  <T = JsonMap>(item: Field, ...keys: Key<T>[]): Field =>
  (value, walk) => {
    if (!Array.isArray(value)) {
      mistyped(value, 'a list', walk);
      return [];
    }
    let items: unknown[] = value;
    for (let index = 0; index < value.length; index++) {
      const read = visit(item, index, value[index], walk);
      if (read === value[index]) continue;
      if (items === value) items = [...value];
      items[index] = read;
    }
    for (const [what, keyOf] of items.length > 1 ? keys : []) {
      const seen = new Map<unknown, number>();
      items.forEach((each, index) => {
        const key = keyOf(each as T);
        const first = seen.get(key);
        if (first !== undefined) walk.report('repeated', `repeats the ${what} of item ${first}`, index);
        else if (key) seen.set(key, index);
      });
    }
    return items;
  };

export const map =
  (item: Field, keyRule?: TextRule): Field =>
  (value, walk) => {
    if (!isMap(value)) {
      mistyped(value, 'a map', walk);
      return {};
    }
    let result = value;
    for (const key of Object.keys(value)) {
      const fault = keyRule && !isPending(key) && keyRule(key);
      if (fault) walk.report('invalid', refused(fault), key);
      const read = visit(item, key, value[key], walk);
      if (read === value[key]) continue;
      if (result === value) result = { ...value };
      put(result, key, read);
    }
    return result;
  };

export interface StructOptions {
  /** Fields that must be there, and not be empty text. */
  readonly required?: readonly string[];
  /** All its other fields, separated by spaces. With this, any further key is unknown. */
  readonly others?: string;
}

export function struct(given: Readonly<Record<string, Field>>, { required = [], others }: StructOptions = {}): Field {
  const fields = new Map(Object.entries(given));
  for (const name of others?.split(' ') ?? []) if (name) fields.set(name, anything);
  return (value, walk) => {
    const sound = isMap(value);
    if (!sound) mistyped(value, 'a map', walk);
    const source = sound ? value : {};
    let result = source;
    for (const key of Object.keys(source)) {
      const [field, before] = [fields.get(key), source[key]];
      const absent = before === null || before === undefined;
      if (!field && !absent && others !== undefined) {
        const hint = suggest(key, [...fields.keys()]);
        walk.report(
          'unknown',
          `is no field that Kubernetes has here${hint.startsWith('Did') ? ` (${hint})` : ''}`,
          key,
        );
      }
      if (!field || before === undefined) continue;
      const read = absent ? undefined : visit(field, key, before, walk);
      if (read === before) continue;
      if (result === source) result = { ...source };
      result[key] = read;
    }
    for (const key of required) {
      if (result[key] !== undefined && result[key] !== '') continue;
      const reported = sound ? !!source[key] : value !== null && value !== undefined;
      if (!reported) walk.report('malformed', 'is required', key);
      result = { ...result, [key]: fields.get(key)?.(null, SILENT) };
    }
    return result;
  };
}
