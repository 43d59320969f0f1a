import { isMap, own, put, unique, type JsonMap } from '../../values/json';
import { Choice, same, Sparse, type Call } from './tree';

/** What a node is while a condition holds. */
export interface Variant<T = unknown> {
  readonly when: Call;
  readonly node: T;
}

const contentOf = (node: unknown) => (node instanceof Sparse ? node.content : node);

/**
 * One template for `base` and its variants, with each condition as close to its difference as it can be. `shown` is
 * what to write for `base`: a node of the same shape that may have slots already.
 */
export function vary(base: unknown, variants: readonly Variant[], shown: unknown = base): unknown {
  const differing = variants.filter(({ node }) => !same(node, base));
  const [first, ...rest] = differing;
  if (!first) return shown;
  const [old, kept] = [contentOf(base), contentOf(shown)];
  const contents = differing.map(({ when, node }) => ({ when, node: contentOf(node) }));
  const sparse = base === undefined || [base, ...differing.map(({ node }) => node)].some((n) => n instanceof Sparse);
  const wrap = (content: JsonMap | unknown[]) => (sparse ? new Sparse(content) : content);
  // YAML reads a key with nothing below it as null, so an empty map or list has to be a choice of its own.
  const filled = (node: unknown) => typeof node === 'object' && node !== null && Object.keys(node).length > 0;

  if (isMap(old) && isMap(kept) && filled(old) && contents.every(({ node }) => isMap(node) && filled(node))) {
    return wrap(varyMap(old, contents as Variant<JsonMap>[], kept));
  }
  if (contents.every(({ node }) => Array.isArray(node) && filled(node))) {
    const lists = contents as Variant<unknown[]>[];
    if (old === undefined && rest.length > 0) return wrap(varyList([], lists, []));
    if (Array.isArray(old) && Array.isArray(kept) && filled(old)) return wrap(varyList(old, lists, kept));
    if ((old === null || Array.isArray(old)) && rest.length > 0) {
      return differing.reduce((next, { when }) => new Choice(when, varyList([], lists, []), next), shown);
    }
  }
  return new Choice(first.when, first.node, vary(base, rest, shown));
}

function varyMap(base: JsonMap, variants: readonly Variant<JsonMap>[], shown: JsonMap): JsonMap {
  const result: JsonMap = {};
  for (const key of unique([shown, ...variants.map(({ node }) => node)].flatMap(Object.keys))) {
    const theirs = variants.map(({ when, node }) => ({ when, node: own(node, key) }));
    put(result, key, vary(own(base, key), theirs, own(shown, key)));
  }
  return result;
}

function spliceOf(base: readonly unknown[], { when, node }: Variant<unknown[]>) {
  const shortest = Math.min(base.length, node.length);
  let [start, tail] = [0, 0];
  while (start < shortest && same(base[start], node[start])) start++;
  while (tail < shortest - start && same(base.at(-1 - tail), node.at(-1 - tail))) tail++;
  return { when, start, end: base.length - tail, added: node.slice(start, node.length - tail) };
}

function varyList(base: unknown[], variants: readonly Variant<unknown[]>[], shown: unknown[]): unknown[] {
  const aligned = variants.filter(({ node }) => node.length === base.length);
  const splices = variants.filter((each) => !aligned.includes(each)).map((each) => spliceOf(base, each));
  const addedAt = (index: number) =>
    splices
      .filter(({ start }) => start === index)
      .flatMap(({ when, added }) => added.map((item) => new Choice(when, item, undefined)));
  const items = base.flatMap((item, index) => {
    const theirs = aligned.map(({ when, node }) => ({ when, node: node[index] }));
    const removers = splices.filter(({ start, end }) => start <= index && index < end);
    const kept = removers.reduce(
      (node, { when }) => new Choice(when, undefined, node),
      vary(item, theirs, shown[index]),
    );
    return [...addedAt(index), kept];
  });
  return [...items, ...addedAt(base.length)];
}
