import { isBuiltInGroup, kinds, knownKind, type Kind } from '../../../manifests/kinds';
import { groupOf, type KubeObject } from '../../../manifests/object';
import { own } from '../../../values/json';
import { isRemoved } from '../../graph/resources';
import type { Rule } from '../../rule';

function faultOf({ apiVersion, kind }: KubeObject): string | undefined {
  const known = own<Kind>(kinds, kind);
  const group = groupOf(apiVersion);
  const right = known && `${known.group}${known.group && '/'}${known.versions[0]}`;
  if (apiVersion === right) return undefined;
  const hint = right ? `, but under ${right}` : '';
  const gone = (known || kind === 'PodSecurityPolicy') && isRemoved(apiVersion, kind);
  const misplaced = known && isBuiltInGroup(group) && !knownKind(group, kind);
  return gone || misplaced ? `Kubernetes does not serve ${kind} under ${apiVersion}${hint}` : undefined;
}

export const apiNotServed: Rule = {
  id: 'api-not-served',
  level: 'error',
  fix: 'Move the object to an API version that is served.',
  *check(set) {
    for (const object of set.all) {
      const message = faultOf(object);
      if (message) yield { object, path: 'apiVersion', message };
    }
  },
};
