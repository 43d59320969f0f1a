import { kinds } from '../../../manifests/kinds';
import { bindingsIn, type Binding } from '../../../rbac/evaluator';
import { elsewhere, isAbsent, qualified } from '../../graph/references';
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

export const bindingRoleMissing: Rule = {
  id: 'binding-role-missing',
  level: 'error',
  fix: 'Add the role, or mend `roleRef`. If the cluster has it from elsewhere, waive this.',
  *check(set, context) {
    for (const object of bindingsIn(set)) {
      const { kind, name } = object.roleRef;
      const [wanted, other] = kind === 'Role' ? [kinds.Role, kinds.ClusterRole] : [kinds.ClusterRole, kinds.Role];
      const namespace = kind === 'Role' ? object.metadata.namespace : undefined;
      if (isBuiltIn(object) || !isAbsent(set, context, wanted, name, namespace)) continue;
      const hint =
        elsewhere(set, wanted, name) || (set.find(other, name) ? ` (there is a ${other.kind} of that name)` : '');
      const message = `binds the ${wanted.kind} ${qualified(name, namespace)}, which nothing here creates${hint}`;
      yield { object, path: 'roleRef', message };
    }
  },
};
