import type { PolicyRule } from 'kubernetes-types/rbac/v1';
import { isBuiltInGroup } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import { isPending } from '../../../values/late';
import { rolesIn, type Role } from '../../graph/accounts';
import { describeKind, meantKind } from '../../graph/resources';
import type { Hit, Rule } from '../../rule';

const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
const HTTP_HABITS = new Set(['read', 'write', 'edit', 'apply', 'put', 'post']);
const SUBRESOURCE_SLIPS = new Map([
  ['finalizer', 'finalizers'],
  ['statuses', 'status'],
]);

function verbFault(verb: string, { apiGroups = [], nonResourceURLs }: PolicyRule): string | undefined {
  if (verb === '*' || VERBS.includes(verb)) return undefined;
  if (VERBS.includes(verb.toLowerCase())) return `verbs are in lower case, so "${verb}" matches nothing`;
  // Other servers check verbs of their own.
  const known = !nonResourceURLs && apiGroups.every(isBuiltInGroup) && HTTP_HABITS.has(verb);
  return known || verb.includes(',') ? `"${verb}" is no verb` : undefined;
}

function groupFault(group: string): string | undefined {
  if (group === 'v1' || group === 'core') return `the core group is written "", so "${group}" matches nothing`;
  if (group.includes('/')) return `a group is written without a version, so "${group}" matches nothing`;
  return group !== '*' && group.includes('*') ? `"*" works only on its own, so "${group}" matches nothing` : undefined;
}

function resourceFault(resource: string, rule: PolicyRule, role: Role, set: ObjectSet): string | undefined {
  const [plural = '', subresource = ''] = resource.split('/');
  if (subresource.includes('*') || (plural !== '*' && plural.includes('*'))) {
    return `"*" stands only for a whole resource, as in "*" or "*/status", so "${resource}" matches nothing`;
  }
  if (/[A-Z]/.test(resource)) return `resources are lower-case plurals, so "${resource}" matches nothing`;
  const slip = SUBRESOURCE_SLIPS.get(subresource);
  if (slip) return `the subresource is "${slip}", so "${resource}" matches nothing`;
  const meant = meantKind(set, rule.apiGroups ?? [], plural);
  if (!meant) return undefined;
  // A leftover beside the right rule costs nothing.
  const granted = role.rules?.some(
    ({ apiGroups, resources }) =>
      apiGroups?.includes(meant.group) && resources?.includes(resource.replace(plural, meant.plural)),
  );
  return granted ? undefined : `"${resource}" is no resource of these groups, but there is ${describeKind(meant)}`;
}

const nameFault = (name: string, { resources }: PolicyRule) =>
  // cert-manager and the CSR API read patterns out of signer names themselves.
  name.includes('*') && !resources?.includes('signers')
    ? `names are compared letter by letter, so "${name}" is no pattern`
    : undefined;

export const rbacRuleMatchesNothing: Rule = {
  id: 'rbac-rule-matches-nothing',
  level: 'warning',
  fix: 'Mend it, or remove it. The server stores such a rule without complaint, and it grants nothing.',
  check(set) {
    const hits: Hit[] = [];
    for (const role of rolesIn(set)) {
      role.rules?.forEach((rule, index) => {
        const judge = (field: keyof PolicyRule, faultOf: (text: string) => string | undefined) =>
          rule[field]?.forEach((text, place) => {
            const message = !isPending(text) && faultOf(text);
            if (message) hits.push({ object: role, path: `rules[${index}].${field}[${place}]`, message });
          });
        judge('verbs', (verb) => verbFault(verb, rule));
        if (!rule.apiGroups?.includes('') || rule.apiGroups.some((group) => /[*/]/.test(group)))
          judge('apiGroups', groupFault);
        judge('resources', (resource) => resourceFault(resource, rule, role, set));
        judge('resourceNames', (name) => nameFault(name, rule));
      });
    }
    return hits;
  },
};
