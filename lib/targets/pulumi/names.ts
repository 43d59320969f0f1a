import type * as pulumi from '@pulumi/pulumi';
import { stableId } from '../../install/identity';
import type { Install } from '../../install/install';
import { isKind, type Kind } from '../../manifests/kinds';
import { idOf, identityOf, versionOf, type KubeObject } from '../../manifests/object';
import { groupBy, memoize } from '../../values/json';
import type { Problem } from '../../values/problem';
import { tokenOf } from './resource';

// Pulumi deletes a resource whose name is gone only after all else, which the successor of a `single` one would wait
// for in vain. So that one is named after its kind. Options have no say in this, since a changed name deletes.
const singlesIn = memoize(
  (install: Install) =>
    new Map(
      install.readiness.flatMap(({ kind, single }) => {
        const all = single ? install.objects.filter((object) => isKind(object, kind)) : [];
        const id = `${kind.kind}/${kind.kind.toLowerCase()}`;
        const holder = all.find((object) => stableId(install, object) === id) ?? all[0];
        return holder ? [[holder, id] as const] : [];
      }),
    ),
);

/** The logical name of an object's resource in the component `name`. */
export const logicalName = (name: string, install: Install, object: KubeObject): string =>
  `${name}-${singlesIn(install).get(object) ?? stableId(install, object)}`;

/** What else the resource may be called in the state. Without these, moving to another version would delete it. */
export function aliasesOf(name: string, install: Install, object: KubeObject, kind: Kind | undefined): pulumi.Alias[] {
  const others = (kind?.versions ?? [])
    .filter((version) => version !== versionOf(object.apiVersion))
    .map((version) => ({ type: tokenOf(object, version) }));
  const usual = `${name}-${stableId(install, object)}`;
  if (usual === logicalName(name, install, object)) return others;
  return [...others, ...[{}, ...others].map((alias) => ({ ...alias, name: usual }))];
}

/** Objects that would get one URN. Only late namespaces cause that, since a logical name cannot hold them. */
export function nameClashes(install: Install): Problem[] {
  const byUrn = groupBy(install.objects, (object) => `${tokenOf(object)} ${stableId(install, object)}`);
  const message =
    'is there in several late namespaces, which a Pulumi name cannot tell apart. Give each a `Resources` of its own.';
  return [...byUrn.values()].flatMap(([first, ...others]) =>
    first && others.some((other) => identityOf(other) !== identityOf(first)) ? { path: idOf(first), message } : [],
  );
}
