import { componentFor } from '../../install/identity';
import type { Install } from '../../install/install';
import { judge } from '../../install/verdict';
import type { KubeObject } from '../../manifests/object';
import { sameNamespace, ObjectSet } from '../../manifests/object-set';
import { unmetKeys } from '../../manifests/selectors';
import { podSelectorOf } from '../../manifests/workloads';
import { selectionsIn } from '../../settings/metadata';
import { canonical, defined, groupBy, own, type JsonMap } from '../../values/json';
import { nameOf } from './objects';
import { scaledComponents } from './template';
import type { Call } from './tree';
import { offers, probe, withoutValues, type Field } from './values';

// What `render` refuses and a schema cannot say.

/** Stops the chart with a message while a condition holds. */
export interface Refusal {
  readonly when: Call;
  readonly message: string;
}

/** A named template that fails on the values that it guards against. */
export interface Guard {
  readonly helper: 'keepLabel' | 'avoidLabels' | 'plainTag';
  readonly args: JsonMap;
}

const firstProblem = (install: Install) => judge(install).problems[0];

/** A refusal for each component that cannot have several replicas. */
export function replicaRefusals(install: Install, offered: readonly Field[]): Refusal[] {
  return scaledComponents(withoutValues(install, offered), offered).flatMap(({ component, setting, replicated }) => {
    const problem = firstProblem(probe(install, setting, 2));
    const cause = component.singleton
      ? 'It cannot elect a leader, so its replicas would fight. Use 1.'
      : problem?.message;
    return problem ? { when: replicated, message: `replicas: "${component.name}" cannot have several. ${cause}` } : [];
  });
}

function labelGuards(bare: Install): Guard[] {
  const ownerOf = (object: KubeObject) =>
    (componentFor(bare, object) ?? bare.components.find(({ objects }) => objects.includes(nameOf(object))))?.name;
  const kept = selectionsIn(bare.objects).flatMap(({ by, selector, target }) => {
    const demands = [
      ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({ key, oneOf: [value] })),
      ...(selector.matchExpressions ?? [])
        .filter(({ operator }) => operator !== 'Exists')
        .map(({ key, operator, values = [] }) =>
          operator === 'NotIn' ? { key, noneOf: values } : { key, oneOf: values },
        ),
    ];
    return demands.map((demand) => ({ demand: defined({ component: ownerOf(target), ...demand }), by: nameOf(by) }));
  });
  const distinct = new Map(kept.toReversed().map((each) => [canonical(each.demand), each]));
  const guards = [...distinct.values()]
    .reverse()
    .map(({ demand, by }): Guard => ({ helper: 'keepLabel', args: { ...demand, by } }));

  // Labels can also bring a pod under a selector that was not meant for it.
  const tried = new Set<string>();
  const keptBy = groupBy(kept, ({ demand }) => demand.component);
  for (const { object, template } of new ObjectSet(bare.objects).workloads) {
    const component = ownerOf(object);
    for (const by of component === undefined ? [] : bare.objects) {
      const selector = sameNamespace(by.metadata.namespace, object.metadata.namespace) ? podSelectorOf(by) : undefined;
      const keys = unmetKeys(selector, template.metadata?.labels);
      const labels = Object.fromEntries(keys.map((key) => [key, own(selector?.matchLabels, key)]));
      const trial = canonical([component, labels]);
      if (keys.length === 0 || Object.values(labels).includes(undefined) || tried.has(trial)) continue;
      tried.add(trial);
      // A label that its own selector forbids is refused already.
      if (
        keptBy
          .get(component)
          ?.some(
            ({ demand }) =>
              'oneOf' in demand && keys.includes(demand.key) && !demand.oneOf?.includes(String(labels[demand.key])),
          )
      )
        continue;
      const caught = probe(bare, ['components', String(component), 'labels'], labels);
      if (caught.problems.length === 0 && firstProblem(caught)) {
        guards.push({ helper: 'avoidLabels', args: { component, labels, by: nameOf(by) } });
      }
    }
  }
  return guards;
}

export function guardsOf(install: Install, offered: readonly Field[]): Guard[] {
  const launched = install.components.flatMap(({ runtimePods }) => Object.entries(runtimePods?.images ?? {}));
  const tags = launched
    .filter(([, { tag, tagIsLabel }]) => tag && tagIsLabel && offers(offered, 'images'))
    .map(([name, { image }]): Guard => ({ helper: 'plainTag', args: { name, image } }));
  const labelled = offered.some(({ name }) => name === 'labels');
  return [...(labelled ? labelGuards(withoutValues(install, offered)) : []), ...tags];
}
