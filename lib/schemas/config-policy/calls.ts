import { kinds } from '../../manifests/kinds';
import { groupOf } from '../../manifests/object';
import { isPending } from '../../values/late';
import { ENCRYPTED, lookupsIn } from './go-template';
import { isOn, mapAt, mapsAt, textAt, type Policy, type Template } from './policy';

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

/** What a policy does with objects. */
export type Use = 'musthave' | 'mustonlyhave' | 'mustnothave' | 'read' | 'bind';

/** What one part of a policy needs, or why that cannot be told, with as much of the answer as it does show. */
export type Demand = { readonly path: string } & (
  | { readonly calls: readonly Call[] }
  | { readonly unknown: string; readonly about?: Partial<Target> & { readonly use: Use } }
);

function target(group: string, kind: string, namespace: string | undefined, name: string): Target {
  // A rule's names must be known now, so a late one widens the right to the kind.
  return { group, kind, namespace: namespace || undefined, name: name && !isPending(name) ? name : undefined };
}

const reading = (what: Target): Call[] => ['get', 'list', 'watch'].map((verb) => ({ ...what, verb }));

/** The calls for objects that a policy picks by name or label. */
function keeping(what: Target, type: string, { enforces, prunes }: Policy, recreates = false): Call[] {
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

const computes = ({ templated }: Template, ...values: unknown[]) =>
  values.some((value) => templated.includes(textAt(value)));

const hidesKind = (template: Template) => computes(template, template.apiVersion, template.kind);

const hidesTarget = (template: Template) =>
  hidesKind(template) || computes(template, template.name, template.namespace, template.definition.metadata);

const isBinding = ({ group, kind }: Target) => group === kinds.RoleBinding.group && kind.endsWith('Binding');

const unknownRole = (path: string): Demand => ({
  path,
  unknown: 'it does not name the role that it binds in plain text',
  about: { use: 'bind' },
});

/** What writing `what` from this template needs on other objects. */
function* demandsBeside(template: Template, what: Target, policy: Policy): Iterable<Demand> {
  const path = `${template.path}.objectDefinition`;
  if (isBinding(what)) {
    const { kind, name } = mapAt(template.definition.roleRef);
    const known = textAt(kind) && textAt(name) && !computes(template, kind, name) && !isPending(name);
    yield known
      ? { path, calls: [{ ...target(what.group, textAt(kind), what.namespace, textAt(name)), verb: 'bind' }] }
      : unknownRole(path);
  }
  for (const { apiVersion, kind, name, blockOwnerDeletion } of mapsAt(template.metadata.ownerReferences)) {
    if (!blockOwnerDeletion || !policy.enforces) continue;
    const named = computes(template, name) ? '' : textAt(name);
    const owner = target(groupOf(textAt(apiVersion)), textAt(kind), what.namespace, named);
    yield { path, calls: [{ ...owner, verb: 'update', subresource: 'finalizers' }] };
  }
}

function* demandsOfTarget(template: Template, policy: Policy): Iterable<Demand> {
  const { apiVersion, kind, type, addressed } = template;
  const path = `${template.path}.objectDefinition`;
  if (hidesTarget(template)) {
    const use = !addressed ? 'read' : type === 'mustnothave' ? type : 'musthave';
    const about = hidesKind(template) ? undefined : ({ group: groupOf(apiVersion), kind, use } as const);
    return yield { path, unknown: 'a template computes its kind, name or namespace', about };
  }
  if (!apiVersion || !kind) return;
  const what = target(groupOf(apiVersion), kind, template.namespace, template.name);
  if (!addressed) return yield { path, calls: reading(what) };
  yield { path, calls: keeping(what, type, policy, isOn(template.entry.recreateOption)) };
  if (type !== 'mustnothave') yield* demandsBeside(template, what, policy);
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

/** What a policy needs for objects that it is said to be about. The templates that may yield them show the rest. */
export function demandsOfStated(policy: Policy, what: Target, use: Use): Demand[] {
  const path = policy.raw ? 'spec.object-templates-raw' : 'spec';
  if (use === 'bind') return [{ path, calls: [{ ...what, verb: 'bind' }] }];
  if (use === 'read') return [{ path, calls: reading(what) }];
  if (use === 'mustnothave') return [{ path, calls: keeping(what, use, policy) }];
  const sources = policy.templates.filter(
    (each) =>
      hidesTarget(each) &&
      each.type !== 'mustnothave' &&
      (hidesKind(each) || (each.kind === what.kind && groupOf(each.apiVersion) === what.group)),
  );
  const recreates =
    sources.some(({ entry }) => isOn(entry.recreateOption)) ||
    /^[^#\n]*\brecreateOption["']? *: *["']?(?!None)[^\s"']/m.test(policy.raw ?? '');
  return [
    { path, calls: keeping(what, use, policy, recreates) },
    ...sources.flatMap((each) => [...demandsBeside(each, what, policy)]),
    ...(policy.raw && isBinding(what) ? [unknownRole(path)] : []),
  ];
}
