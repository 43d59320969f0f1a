import { isKind, kinds } from '../../../manifests/kinds';
import { groupOf, typed, type KubeObject } from '../../../manifests/object';
import type { ObjectSet } from '../../../manifests/object-set';
import { dnsLabel, objectName, roleName, serviceName } from '../../../manifests/syntax';
import { isPending } from '../../../values/late';
import type { TextRule } from '../../../values/shape';
import type { Rule } from '../../rule';
import { refused } from '../../structure/field';

const upTo =
  (limit: number): TextRule =>
  (name) =>
    name.length > limit
      ? `it has ${name.length} characters and Kubernetes allows ${limit}. Shorten it.`
      : objectName(name);

const BY_KIND = new Map<string, TextRule>([
  ['/Service', serviceName],
  ['/Namespace', dnsLabel],
  ['apps/StatefulSet', dnsLabel],
  ['batch/Job', upTo(63)],
  ['batch/CronJob', upTo(52)],
]);

// Other built-in kinds, and those of aggregated APIs, have looser rules of their own.
const USUAL_GROUPS = new Set(['', 'apps', 'admissionregistration.k8s.io', 'scheduling.k8s.io', 'cert-manager.io']);

function apiServiceName(object: KubeObject): TextRule {
  const { version, group = '' } = typed<{ spec: { version?: string; group?: string } }>(object).spec;
  const wanted = `${version}.${group}`;
  return (name) =>
    !version || name === wanted || isPending(wanted)
      ? roleName(name)
      : `it must be "${wanted}", after its version and group.`;
}

function ruleFor(object: KubeObject, set: ObjectSet): TextRule {
  if (isKind(object, kinds.APIService)) return apiServiceName(object);
  const group = groupOf(object.apiVersion);
  const usual = (USUAL_GROUPS.has(group) && object.kind !== 'Event') || set.customKind(group, object.kind);
  return BY_KIND.get(`${group}/${object.kind}`) ?? (usual ? objectName : roleName);
}

export const nameInvalid: Rule = {
  id: 'name-invalid',
  level: 'error',
  fix: 'Rename it, along with what refers to it.',
  *check(set) {
    for (const object of set.all) {
      const { name, namespace } = object.metadata;
      const badName = !isPending(name) && ruleFor(object, set)(name);
      if (badName) yield { object, path: 'metadata.name', message: refused(badName) };
      const badNamespace = namespace && !isPending(namespace) && dnsLabel(namespace);
      if (badNamespace && set.scopeOf(object) !== 'Cluster')
        yield { object, path: 'metadata.namespace', message: refused(badNamespace) };
    }
  },
};
