import { idOf, typed, type KubeObject } from '../../../manifests/object';
import type { ObjectSet } from '../../../manifests/object-set';
import type { Pods } from '../../graph/pods';
import { autoscalerOf, budgetsIn } from '../../graph/scaling';
import type { Rule } from '../../rule';

/** A count or percentage of `total`, rounded up as the disruption controller does. */
function amount(value: number | string | undefined, total: number): number {
  return typeof value === 'string' ? Math.ceil((parseInt(value, 10) * total) / 100) : (value ?? NaN);
}

/** The fewest replicas that a workload runs with; `NaN` if that is not known. */
function replicasOf(set: ObjectSet, { object }: Pods): number {
  const scaler = autoscalerOf(set, object);
  const { spec } = typed<{ spec?: { replicas?: unknown; minReplicas?: unknown } }>(scaler ?? object);
  if (object.kind === 'DaemonSet' || scaler?.kind === 'ScaledObject') return NaN;
  return Number((scaler ? spec?.minReplicas : spec?.replicas) ?? 1);
}

export const budgetBlocksDrain: Rule = {
  id: 'budget-blocks-drain',
  level: 'warning',
  fix: 'Use one budget with `maxUnavailable: 1`, or run more replicas.',
  *check(set) {
    const covered = new Map<Pods, KubeObject>();
    for (const { object, spec, selected } of budgetsIn(set)) {
      const running = selected.filter(({ ends }) => !ends);
      const total = running.reduce((sum, pods) => sum + replicasOf(set, pods), 0);
      const never = amount(spec.maxUnavailable, 100) === 0 || spec.minAvailable === '100%';
      if (never || (total > 0 && amount(spec.minAvailable, total) >= total)) {
        const path = spec.minAvailable === undefined ? 'spec.maxUnavailable' : 'spec.minAvailable';
        const count = never ? '' : ` with ${total} ${total === 1 ? 'replica' : 'replicas'}`;
        yield { object, path, message: `allows no eviction${count}, so draining a node never ends` };
      }
      const twice = running.find((pods) => covered.has(pods));
      const other = twice && covered.get(twice);
      if (other) {
        const message = `covers ${idOf(twice.object)}, as ${idOf(other)} does, and a pod under two budgets cannot be evicted`;
        yield { object, path: 'spec.selector', message };
      }
      for (const pods of running) covered.set(pods, object);
    }
  },
};
