import type { KubeObject } from './object';

// Typed resources name each other by value. These notes let a check tell when one was named and never emitted.
// No output depends on them.

const referents = new WeakMap<object, readonly KubeObject[]>();
const given = new WeakSet<object>();

/** Notes that `object` was made from these objects by value, so that forgetting to emit one is reported. */
export function referring<T extends object>(object: T, others: readonly KubeObject[]): T {
  referents.set(object, others);
  return object;
}

/** The objects that `object` was made from by value. */
export const referentsOf = (object: object): readonly KubeObject[] => referents.get(object) ?? [];

export const noteGiven = (object: object): void => void given.add(object);

/** Whether this very object has been passed to any install or list. */
export const wasGiven = (object: object): boolean => given.has(object);
