import type { CustomResourceDefinition } from 'kubernetes-types/apiextensions/v1';
import { kinds } from '../../manifests/kinds';
import { typed, type KubeObject } from '../../manifests/object';
import type { ObjectSet } from '../../manifests/object-set';
import { memoize } from '../../values/json';

const held = memoize((set: ObjectSet) => {
  const crds = set.of<CustomResourceDefinition>(kinds.CustomResourceDefinition);
  return new Map(crds.map((crd) => [`${crd.spec.group}/${crd.spec.names.kind}`, crd]));
});

/** The CRD of a kind, if it is among the objects. */
export const heldCrd = (set: ObjectSet, group: string, kind: string): CustomResourceDefinition | undefined =>
  held(set).get(`${group}/${kind}`);

/* eslint-disable @typescript-eslint/no-require-imports -- Only users of these kinds pay for building their schemas. */
const SHIPPED = new Map<string, () => readonly KubeObject[]>([
  [
    'core.openfeature.dev',
    () => (require('../../schemas/openfeature') as typeof import('../../schemas/openfeature')).openFeatureCrds,
  ],
  [
    'policy.open-cluster-management.io',
    () => (require('../../schemas/config-policy') as typeof import('../../schemas/config-policy')).configPolicyCrds,
  ],
]);

/** The CRD of a kind, if this package has one. */
export function shippedCrd(group: string, kind: string): CustomResourceDefinition | undefined {
  const crds = SHIPPED.get(group)?.().map(typed<CustomResourceDefinition>);
  return crds?.find(({ spec }) => spec.names.kind === kind);
}
