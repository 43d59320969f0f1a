import { kinds, type Kind } from '../../../manifests/kinds';
import { idOf } from '../../../manifests/object';
import type { ObjectSet } from '../../../manifests/object-set';
import { childPath, groupBy } from '../../../values/json';
import { isPending } from '../../../values/late';
import { routesIn, type Caller } from '../../graph/callers';
import { elsewhere, isAbsent, writersOf } from '../../graph/references';
import {
  annotation,
  CERTIFICATE,
  INJECT_FROM,
  INJECT_FROM_SECRET,
  injectionSource,
  makerOfSecret,
  OPENSHIFT_INJECT,
} from '../../graph/trust';
import type { CheckContext, Rule } from '../../rule';

const ALLOW = 'cert-manager.io/allow-direct-injection';

function faultOf(set: ObjectSet, context: CheckContext, { object, service }: Caller, key: string): string | undefined {
  const value = annotation(object, key);
  if (value === undefined) return undefined;
  if (key === OPENSHIFT_INJECT) {
    const served =
      !service ||
      Object.keys(service.metadata.annotations ?? {}).some((each) => each.endsWith('/serving-cert-secret-name'));
    return served || value !== 'true'
      ? undefined
      : `asks for OpenShift's CA, but ${idOf(service)} asks OpenShift for no certificate`;
  }
  const source = injectionSource(object, key);
  if (!source) return isPending(value) ? undefined : 'must have the form "namespace/name"';
  const { name, namespace } = source;
  const missing = (kind: Kind) =>
    `names the ${kind.kind} ${namespace}/${name}, which nothing here creates${elsewhere(set, kind, name)}`;
  if (key === INJECT_FROM)
    return isAbsent(set, context, CERTIFICATE, name, namespace) ? missing(CERTIFICATE) : undefined;
  const secret = set.find(kinds.Secret, name, namespace);
  if (secret)
    return annotation(secret, ALLOW) === 'true'
      ? undefined
      : `names ${idOf(secret)}, which lacks the annotation ${ALLOW}: "true"`;
  if (!isAbsent(set, context, kinds.Secret, name, namespace) || makerOfSecret(set, name, namespace)) return undefined;
  return writersOf(set, 'create', kinds.Secret, name, namespace).length > 0 ? undefined : missing(kinds.Secret);
}

export const caInjectionDangling: Rule = {
  id: 'ca-injection-dangling',
  level: 'error',
  fix: "Point the annotation at the source of the server's certificate. Until then, no CA is filled in.",
  *check(set, context) {
    // The annotation does nothing on an object that calls no Service, such as a CRD without conversion.
    for (const [object, [route]] of groupBy(routesIn(set), (each) => each.object)) {
      for (const key of [INJECT_FROM, INJECT_FROM_SECRET, OPENSHIFT_INJECT]) {
        const message = route?.service && faultOf(set, context, route, key);
        if (message) yield { object, path: childPath('metadata.annotations', key), message };
      }
    }
  },
};
