import { kinds } from '../../manifests/kinds';
import { groupOf } from '../../manifests/object';
import { isPending } from '../../values/late';
import { ENCRYPTED, lookupsIn } from './go-template';
import { isOn, mapAt, mapsAt, targets, textAt, type Policy, type Template } from './policy';

/** Objects that a policy is about. Without a namespace or a name, all of them. */
export interface Target {
  readonly group: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** One request that the controller makes, or one right that the API server asks of it. */
export interface Call extends Target {
  readonly verb: string;
  readonly subresource?: string;
}

/** What one part of a policy needs, or why that cannot be told. */
export type Demand = { readonly path: string } & ({ readonly calls: readonly Call[] } | { readonly unknown: string });

function target(group: string, kind: string, namespace: string | undefined, name: string): Target {
  // A rule's names must be known now, so a late one widens the right to the kind.
  return { group, kind, namespace: namespace || undefined, name: name && !isPending(name) ? name : undefined };
}

export const reading = (what: Target): Call[] => ['get', 'list', 'watch'].map((verb) => ({ ...what, verb }));

/** The calls for objects that a policy picks by name or label. */
export function keeping(what: Target, type: string, { enforces, prunes }: Policy, recreates = false): Call[] {
  const call = (verb: string, wanted: boolean, name?: string) => (wanted ? [{ ...what, name, verb }] : []);
  if (type === 'mustnothave') return [...reading(what), ...call('delete', enforces, what.name)];
  const isRole = what.group === kinds.Role.group && what.kind.endsWith('Role');
  return [
    ...reading(what),
    // Even to inform, it compares by a dry run, which is authorized like a real update.
    ...call('update', true, what.name),
    // A create carries no name when it is authorized, and neither does its check for escalation.
    ...call('create', enforces),
    ...call('escalate', isRole, enforces ? undefined : what.name),
    ...call('delete', prunes || (enforces && recreates), what.name),
  ];
}

function* demandsOfTarget(template: Template, policy: Policy): Iterable<Demand> {
  const { definition, metadata, namespace } = template;
  const path = `${template.path}.objectDefinition`;
  const computed = (...values: unknown[]) => values.some((value) => template.templated.includes(textAt(value)));
  if (computed(template.apiVersion, template.kind, template.name, namespace, definition.metadata)) {
    return yield { path, unknown: 'a template computes its kind, name or namespace' };
  }
  if (!template.apiVersion || !template.kind) return;
  const what = target(groupOf(template.apiVersion), template.kind, namespace, template.name);
  if (!template.addressed) return yield { path, calls: reading(what) };
  yield { path, calls: keeping(what, template.type, policy, isOn(template.entry.recreateOption)) };
  if (template.type === 'mustnothave') return;

  if (targets(template, kinds.RoleBinding, kinds.ClusterRoleBinding)) {
    const { kind, name } = mapAt(definition.roleRef);
    const known = textAt(kind) && textAt(name) && !computed(kind, name) && !isPending(name);
    yield known
      ? { path, calls: [{ ...target(what.group, textAt(kind), namespace, textAt(name)), verb: 'bind' }] }
      : { path, unknown: 'it does not name the role that it binds in plain text' };
  }
  for (const { apiVersion, kind, name, blockOwnerDeletion } of mapsAt(metadata.ownerReferences)) {
    if (!blockOwnerDeletion || !policy.enforces) continue;
    const owner = target(groupOf(textAt(apiVersion)), textAt(kind), namespace, computed(name) ? '' : textAt(name));
    yield { path, calls: [{ ...owner, verb: 'update', subresource: 'finalizers' }] };
  }
}

function* demandsOfFunctions({ path: entry, actions, templated }: Template, policy: Policy): Iterable<Demand> {
  const path = `${entry}.objectDefinition`;
  for (const lookup of lookupsIn(actions)) {
    const [apiVersion, kind, namespace, name] = lookup.target ?? [];
    yield kind
      ? { path, calls: reading(target(groupOf(apiVersion ?? ''), kind, namespace, name ?? '')) }
      : { path, unknown: `what \`${lookup.function}\` reads is computed` };
  }
  if (templated.some((text) => text.includes(ENCRYPTED))) {
    yield { path, calls: reading(target('', 'Secret', policy.object.metadata.namespace, 'policy-encryption-key')) };
  }
}

/** What the controller must be allowed to do to evaluate a policy. */
export function demandsOf(policy: Policy): Demand[] {
  if (policy.raw) return [{ path: 'spec.object-templates-raw', unknown: 'its objects come from a template' }];
  return policy.templates.flatMap((each) => [...demandsOfTarget(each, policy), ...demandsOfFunctions(each, policy)]);
}
