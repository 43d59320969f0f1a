import type { NetworkPolicy } from 'kubernetes-types/networking/v1';
import { kinds } from '../../../manifests/kinds';
import { idOf } from '../../../manifests/object';
import { groupBy } from '../../../values/json';
import { isPending } from '../../../values/late';
import { calledPortsIn } from '../../graph/callers';
import { podIndex, portsOf, type Pods } from '../../graph/pods';
import { portNumberOn } from '../../graph/services';
import type { Rule } from '../../rule';

function admits({ spec }: NetworkPolicy, pods: Pods, target: number): boolean {
  const name = portsOf(pods).find(({ containerPort }) => containerPort === target)?.name;
  return !!spec?.ingress?.some(
    ({ ports }) =>
      !ports?.length ||
      ports.some(({ port, endPort, protocol }) => {
        if ((protocol || 'TCP') !== 'TCP') return false;
        if (typeof port !== 'number') return !port || port === name || isPending(port);
        return port <= target && target <= (endPort ?? port);
      }),
  );
}

export const webhookBlockedByNetworkPolicy: Rule = {
  id: 'webhook-blocked-by-network-policy',
  level: 'warning',
  fix: "Allow ingress to the pod's port. A policy names the pod's port, not the Service's.",
  *check(set, context) {
    if (context.partial) return;
    const guarded = set
      .of<NetworkPolicy>(kinds.NetworkPolicy)
      .filter(({ spec }) => !spec?.policyTypes?.length || spec.policyTypes.includes('Ingress'))
      .flatMap((policy) =>
        podIndex(set)(policy.spec?.podSelector ?? {}, policy.metadata.namespace).map((pods) => ({ policy, pods })),
      );
    const guards = groupBy(guarded, ({ pods }) => pods);
    for (const { service, port, route } of calledPortsIn(set)) {
      for (const pods of route.backends) {
        const target = portNumberOn(pods, port);
        const policies = (guards.get(pods) ?? []).map(({ policy }) => policy);
        const [object] = policies;
        if (!object || !target || pods.spec.hostNetwork || policies.some((each) => admits(each, pods, target)))
          continue;
        const message = `shuts port ${target} of ${idOf(pods.object)}, which the API server calls through ${idOf(service)}`;
        yield { object, path: 'spec.ingress', message };
      }
    }
  },
};
