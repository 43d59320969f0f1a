import { componentFor } from '../../install/identity';
import type { Install } from '../../install/install';
import { isKind, kinds } from '../../manifests/kinds';
import { groupOf, identityOf, type KubeObject } from '../../manifests/object';
import { ObjectSet } from '../../manifests/object-set';
import { suffixed } from '../../manifests/syntax';
import { podTemplateOf, templateKeys } from '../../manifests/workloads';
import type { Component } from '../../settings/draft';
import { embed, type Path } from './tree';

/** Objects by identity. */
export type Objects = Record<string, KubeObject>;

export const REVISION = embed({ helper: 'revision' });

/** `Kind/name`, for messages. A Job's has no revision. */
export const nameOf = ({ kind, metadata }: KubeObject): string =>
  `${kind}/${metadata.name.replace(`-${REVISION}`, '')}`;

/** The objects with which `helm install` would fail: Namespaces, and resources of the operator's own kinds. */
export function leftOut({ objects, draft }: Install): KubeObject[] {
  const set = new ObjectSet(objects, draft.context.customKinds);
  return objects.filter((each) => isKind(each, kinds.Namespace) || set.customKind(groupOf(each.apiVersion), each.kind));
}

/** The object as a chart names it. A Job's template cannot be updated, so each revision needs a new Job. */
function asInChart(object: KubeObject, install: Install): KubeObject {
  if (!isKind(object, kinds.Job)) return object;
  const base = suffixed(componentFor(install, object)?.workload ?? object.metadata.name, '', 52);
  return { ...object, metadata: { ...object.metadata, name: `${base}-${REVISION}` } };
}

/** The objects that a chart of this install holds. */
export function chartObjects(install: Install): Objects {
  const absent = new Set(leftOut(install));
  const held = install.objects.filter((object) => !absent.has(object)).map((object) => asInChart(object, install));
  return Object.fromEntries(held.map((object) => [identityOf(object), object]));
}

export const workloadOf = (install: Install, component: Component): KubeObject | undefined =>
  install.objects.find((object) => object.kind === component.kind && componentFor(install, object) === component);

/** Where the component's main container is among the chart's objects. */
export function mainContainerPath(install: Install, component: Component): Path | undefined {
  const workload = workloadOf(install, component);
  const index =
    workload && podTemplateOf(workload)?.spec.containers.findIndex(({ name }) => name === component.container);
  if (!workload || index === undefined || index < 0) return undefined;
  const template = templateKeys(groupOf(workload.apiVersion), workload.kind) ?? [];
  return [identityOf(asInChart(workload, install)), ...template, 'spec', 'containers', index];
}
