import { kinds } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import { bindingsIn, type Binding } from '../../../rbac/evaluator';
import { bindingsByRole } from '../../graph/accounts';
import { elsewhere, isAbsent, qualified } from '../../graph/references';
import { isNear } from '../../graph/spelling';
import type { Rule } from '../../rule';

// What Kubernetes, OpenShift and the large hosted services create themselves.
const BUILT_IN_CLUSTER_ROLE =
  /^(cluster-admin|admin|edit|view|cluster-reader|cluster-status|cluster-monitoring-view|basic-user|self-provisioner|sudoer|registry-(admin|editor|viewer)|monitoring(-rules)?-(edit|view))$|^(system|kubeadm|eks|gce|gke):/;
const BUILT_IN_ROLE =
  /^(extension-apiserver-authentication-reader|cluster-monitoring-metrics-api|monitoring-alertmanager-(edit|view))$|^(system|kubeadm|eks|gce|gke):/;

function isBuiltIn({ roleRef: { kind, name }, metadata: { namespace } }: Binding): boolean {
  if (kind !== 'Role') return BUILT_IN_CLUSTER_ROLE.test(name);
  return BUILT_IN_ROLE.test(name) && (!namespace || /^(kube|openshift)-/.test(namespace));
}

// Of the many names that start with `system:`, those that releases bind.
const OFTEN_BOUND = [
  'auth-delegator',
  'basic-user',
  'discovery',
  'kube-scheduler',
  'kubelet-api-admin',
  'monitoring',
  'node-proxier',
  'public-info-viewer',
  'service-account-issuer-discovery',
  'volume-scheduler',
].map((name) => `system:${name}`);

/** The role that a name in the style of the built-in ones misspells: a well-known one, or one here that is not bound. */
function misspelt(set: ObjectSet, { roleRef: { kind, name } }: Binding): string | undefined {
  if (!name.includes(':')) return undefined;
  const unbound = set
    .of(kind === 'Role' ? kinds.Role : kinds.ClusterRole)
    .filter((role) => !bindingsByRole(set).has(role));
  return [...OFTEN_BOUND, ...unbound.map(({ metadata }) => metadata.name)].find(
    (each) => isNear(name, each) || name.startsWith(`${each}-`),
  );
}

export const bindingRoleMissing: Rule = {
  id: 'binding-role-missing',
  level: 'error',
  fix: 'Add the role, or mend `roleRef`. If the cluster has it from elsewhere, waive this.',
  *check(set, context) {
    for (const object of bindingsIn(set)) {
      const { kind, name } = object.roleRef;
      const [wanted, other] = kind === 'Role' ? [kinds.Role, kinds.ClusterRole] : [kinds.ClusterRole, kinds.Role];
      const namespace = kind === 'Role' ? object.metadata.namespace : undefined;
      if ((kind !== 'Role' && OFTEN_BOUND.includes(name)) || !isAbsent(set, context, wanted, name, namespace)) continue;
      const meant = misspelt(set, object);
      if (!meant && isBuiltIn(object)) continue;
      const hint =
        (meant && ` (there is ${meant})`) ||
        elsewhere(set, wanted, name) ||
        (set.find(other, name) ? ` (there is a ${other.kind} of that name)` : '');
      const message = `binds the ${wanted.kind} ${qualified(name, namespace)}, which nothing here creates${hint}`;
      yield { object, path: 'roleRef', message };
    }
  },
};
