import { isBuiltInGroup, kinds, knownKind, type Kind } from '../../../manifests/kinds';
import { groupOf, type KubeObject } from '../../../manifests/object';
import { own } from '../../../values/json';
import type { Rule } from '../../rule';

// Versions that Kubernetes 1.26 and later no longer serve, for the kinds that operators ship.
const REMOVED =
  /^(extensions\/v1beta1|apps\/v1beta[12]|autoscaling\/v2beta[12]|(batch|policy|(rbac\.authorization|apiextensions|apiregistration|scheduling|coordination|discovery|node)\.k8s\.io)\/v1(alpha|beta)1)$/;
// These groups still have beta kinds, so only the named ones are gone.
const REMOVED_KINDS =
  /^(admissionregistration\.k8s\.io\/v1beta1 \w+WebhookConfiguration|networking\.k8s\.io\/v1beta1 Ingress(Class)?|storage\.k8s\.io\/v1beta1 (CSIDriver|StorageClass))$/;

function faultOf({ apiVersion, kind }: KubeObject): string | undefined {
  const known = own<Kind>(kinds, kind);
  const group = groupOf(apiVersion);
  const right = known && `${known.group}${known.group && '/'}${known.versions[0]}`;
  if (apiVersion === right) return undefined;
  const hint = right ? `, but under ${right}` : '';
  const gone =
    (REMOVED.test(apiVersion) && (known || kind === 'PodSecurityPolicy')) ||
    REMOVED_KINDS.test(`${apiVersion} ${kind}`);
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
