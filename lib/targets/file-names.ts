import { groupOf, identityOf, type KubeObject } from '../manifests/object';
import { contentHash } from '../values/hash';
import { groupBy } from '../values/json';

// Lower case, because some file systems take `Admin` and `admin` for one file.
const slug = (...parts: (string | undefined)[]) =>
  parts
    .join('-')
    .toLowerCase()
    .replace(/[^a-z0-9.]+/g, '-')
    .replace(/^[-.]+|[-.]+$/g, '')
    .slice(0, 120);

const NAMINGS: readonly ((object: KubeObject) => string)[] = [
  ({ kind, metadata }) => slug(kind, metadata.name),
  ({ kind, metadata }) => slug(kind, metadata.name, metadata.namespace),
  ({ kind, metadata, apiVersion }) => slug(kind, metadata.name, metadata.namespace, groupOf(apiVersion)),
  // No slug holds an underscore, so this form cannot meet an earlier one.
  (object) => `${slug(object.kind, object.metadata.name)}_${contentHash(identityOf(object))}`,
];

/** A file name for each object, `kind-name.yaml` where that is enough. No name depends on the objects' order. */
export function fileNames(objects: readonly KubeObject[]): string[] {
  const names = new Map<KubeObject, string>();
  for (const naming of NAMINGS) {
    const taken = new Set(names.values());
    const unnamed = objects.filter((object) => !names.has(object));
    for (const [name, [only, ...rivals]] of groupBy(unnamed, naming)) {
      if (only && rivals.length === 0 && !taken.has(name)) names.set(only, name);
    }
  }
  return objects.map((object) => `${names.get(object)}.yaml`);
}
