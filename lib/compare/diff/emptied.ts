import type { Finding } from '../../checks/rule';
import { isBuiltInGroup } from '../../manifests/kinds';
import { groupOf, type KubeObject } from '../../manifests/object';
import { groupBy, isMap, unlessEmpty } from '../../values/json';
import { at, pathOf, type Change, type Keys } from '../changes';
import { findingAt, type Entry } from '../input';
import { diffRules } from '../rules';
import { schemasAlong } from './crds';

/** The maps of a custom resource that lose their last key. Server-side apply makes `null` of those. */
export function emptiedMaps(changes: readonly Change[], next: KubeObject, entry: Entry, crd?: KubeObject): Finding[] {
  if (isBuiltInGroup(groupOf(next.apiVersion))) return [];
  const refused = (keys: Keys) => {
    const value = at(next, keys);
    if (!isMap(value) || unlessEmpty(value)) return false;
    const schemas = crd ? schemasAlong(crd, next, keys) : [];
    return !schemas.at(-1)?.nullable && !schemas.some((schema) => at(schema, ['x-kubernetes-map-type']) === 'atomic');
  };
  const holders = changes.flatMap(({ keys, after }) => (after === undefined ? { keys: keys.slice(0, -1) } : []));
  const message = 'loses its last key, which server-side apply turns into null, and the server then refuses';
  return [...groupBy(holders, pathOf)].flatMap(([path, [holder]]) =>
    holder && refused(holder.keys) ? findingAt(diffRules.emptied, entry, { path, message }) : [],
  );
}
