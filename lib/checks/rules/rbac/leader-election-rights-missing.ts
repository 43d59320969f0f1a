import type { ConfigMap } from 'kubernetes-types/core/v1';
import { kinds } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import { rightsOf } from '../../../rbac/evaluator';
import { memoize } from '../../../values/json';
import { isPending } from '../../../values/late';
import { maybeAllowed, serviceAccountOf, usesKubeconfig } from '../../graph/accounts';
import { optionsOf, podsIn, type Option, type Pods } from '../../graph/pods';
import { referencesOf } from '../../graph/references';
import type { Rule } from '../../rule';

const SWITCH = /(^|[-_.])(enable[-_]?)?leader[-_.]?elect(ion)?([-_.]?enabled?)?$/i;
const OFF = /disable|^no[-_]|skip/i;
const IN_FILE = /^\s*leaderElect:\s*true\s*$/m;

const electionOptions = memoize((pods: Pods) => optionsOf(pods).filter(({ name }) => /leader[-_.]?elect/i.test(name)));
const setting = (pods: Pods, tail: RegExp) => electionOptions(pods).find(({ name }) => tail.test(name));

/** A value that can be read off the manifest. */
const literal = (option: Option | undefined) =>
  option?.value && !option.value.includes('$') && !isPending(option.value) ? option.value : undefined;

/** The path of what turns leader election on, if anything does. */
function switchOf(set: ObjectSet, pods: Pods): string | undefined {
  const option = electionOptions(pods).findLast(({ name }) => SWITCH.test(name) && !OFF.test(name));
  if (option) return /^(true|t|1)$/i.test(option.value ?? (option.isFlag ? 'true' : '')) ? option.path : undefined;
  // A program that elects by default is only told where.
  const placed = setting(pods, /namespace$/);
  if (placed?.isFlag && !setting(pods, OFF)) return placed.path;
  return referencesOf(pods).find(({ kind, name, volume }) => {
    const file =
      volume && kind === 'ConfigMap' ? set.find<ConfigMap>(kinds.ConfigMap, name, pods.namespace) : undefined;
    return Object.values(file?.data ?? {}).some((text) => IN_FILE.test(text));
  })?.path;
}

export const leaderElectionRightsMissing: Rule = {
  id: 'leader-election-rights-missing',
  level: 'error',
  fix: "Bind a Role in the lease's namespace that allows `get`, `create` and `update` on `leases` (coordination.k8s.io).",
  *check(set, context) {
    if (context.partial) return;
    for (const pods of podsIn(set)) {
      const path = switchOf(set, pods);
      const lock = path && setting(pods, /(resource-?lock|lock-?type)$/i)?.value;
      if (!path || (lock && !/lease/i.test(lock)) || usesKubeconfig(pods)) continue;
      const rights = rightsOf(set, pods.account);
      // An account from elsewhere may have its rights from elsewhere.
      if (rights.permissions.length === 0 && !serviceAccountOf(set, pods.account) && !context.whole) continue;
      const stated = setting(pods, /namespace$/i);
      const namespace = literal(stated) ?? pods.namespace;

      const lease = (verb: string) => ({ verb, group: 'coordination.k8s.io', resource: 'leases' });
      // Unless they are told otherwise, programs built on Kubernetes' own components keep their lease in kube-system.
      const places = literal(stated) ? [namespace] : [namespace, 'kube-system'];
      const there = (verb: string) =>
        pods.namespace
          ? places.some((place) => rights.mightForSomeName({ ...lease(verb), namespace: place }))
          : maybeAllowed(set, pods.account, lease(verb));
      const shipped = set.of(kinds.Lease).length > 0;
      const lacking = ['get', 'update', ...(shipped ? [] : ['create'])].filter((verb) => !there(verb));
      if (lacking.length === 0) continue;
      const where =
        stated && !stated.isFlag ? ` in the namespace that ${stated.name} names` : namespace ? ` in ${namespace}` : '';
      yield {
        object: pods.object,
        path,
        message: `elects a leader, but the account ${pods.account.name} may not ${lacking.join(', ')} leases${where}`,
      };
    }
  },
};
