import { knownKind } from '../../../manifests/kinds';
import { isAbsent, qualified } from '../../graph/references';
import { autoscalersIn } from '../../graph/scaling';
import type { Rule } from '../../rule';

export const autoscalerTargetMissing: Rule = {
  id: 'autoscaler-target-missing',
  level: 'warning',
  fix: 'Point `scaleTargetRef` at a workload of this installation.',
  *check(set, context) {
    for (const { object, kind, name } of autoscalersIn(set)) {
      const target = knownKind('apps', kind);
      const { namespace } = object.metadata;
      if (!target || !isAbsent(set, context, target, name, namespace)) continue;
      const message = `scales the ${kind} ${qualified(name, namespace)}, which nothing here creates`;
      yield { object, path: 'spec.scaleTargetRef', message };
    }
  },
};
