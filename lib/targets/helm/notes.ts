import type { Install } from '../../install/install';
import { needsServerSideApply } from '../../manifests/gitops';
import { withMetadata, type KubeObject } from '../../manifests/object';
import { groupBy, unlessEmpty } from '../../values/json';
import { leftOut, nameOf } from './objects';
import type { Plan } from './plan';
import { NAMESPACE, readable } from './tree';
import { pathOf } from './values';

function whyLeftOut(object: KubeObject, { namespace, settings }: Install): string {
  if (object.kind !== 'Namespace') {
    return `Left out ${nameOf(object)}, as Helm cannot install a resource along with its CRD. Apply it after the chart.`;
  }
  if (object.metadata.name !== namespace) return `Left out ${nameOf(object)}. Create it first.`;
  const labels = unlessEmpty(settings.namespaceLabels);
  const how = labels ? ` with the labels ${JSON.stringify(labels)}` : ' or install with --create-namespace';
  return `Left out the Namespace. Create it first,${how}.`;
}

/** `render` marks an object for server-side apply by its size with the values in it, which a template cannot weigh. */
function nearApplyLimit({ objects }: Install): string[] {
  const padding = { padding: ' '.repeat(2048) };
  return objects
    .filter((object) => !needsServerSideApply(object) && needsServerSideApply(withMetadata(object, {}, padding)))
    .map((object) => `${nameOf(object)} is close to the size limit of client-side apply, and labels may take it over.`);
}

/** What the chart leaves out or cannot do, a sentence each. */
export function notesOf({ install, withheld, baked, refusals, pinned }: Plan): string[] {
  const stays = !pinned && !install.namespace?.includes(NAMESPACE);
  const place = install.namespace ? `so its objects go to "${install.namespace}"` : 'so its objects may name another';
  return readable([
    ...leftOut(install).map((object) => whyLeftOut(object, install)),
    ...(stays ? [`The module sets or drops the namespace, ${place} whatever the release's is.`] : []),
    ...baked
      .filter(({ mode }) => mode === 'fixed')
      .map(({ key }) => `The value ${key} has no effect, because the module sets or drops it.`),
    ...[...groupBy(withheld, ({ where }) => where)].map(([where, group]) => {
      const values = group.map(({ field }) => pathOf(field)).join(', ');
      return `The chart does not take ${values}: a template cannot follow the effect on ${where}. Set it in the module.`;
    }),
    ...refusals.filter(({ when }) => when.helper !== 'replicated').map(({ message }) => `The chart ${message}`),
    ...nearApplyLimit(install),
  ]);
}

/** What must be done before installing and uninstalling, which Helm does not wait for. */
export function dutiesOf({ prerequisites, drains }: Install): string[] {
  return [
    ...prerequisites.map(({ name }) => `The cluster needs ${name} first.`),
    ...drains.map(
      ({ kind }) => `Before you uninstall, delete each ${kind} that should go: it needs the operator for that.`,
    ),
  ];
}
