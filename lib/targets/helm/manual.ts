import { parseImage } from '../../manifests/image';
import { toYaml } from '../../manifests/yaml-write';
import { defined, groupBy, type JsonMap } from '../../values/json';
import { GENERATED } from '../folder';
import { imageKeys } from './images';
import { mainContainerPath, chartObjects, workloadOf } from './objects';
import { dutiesOf } from './notes';
import type { Plan } from './plan';
import { readable, same, valueAt } from './tree';
import { FORWARDED, isScalable, pathOf, probe, withoutValues, type ValueName } from './values';

// What a chart says about itself: its values file and its README.

const ABOUT: Record<ValueName | 'pod' | 'components' | 'runtimePods', string> = {
  labels: 'Labels for every object and pod.',
  annotations: 'Annotations for every object and pod.',
  imagePullSecrets: 'Names of pull secrets for every pod.',
  replicas: 'Replicas of each Deployment, or "autoscaled" to leave them to an autoscaler.',
  resources: "Requests and limits of each main container, laid over the operator's own. null removes one.",
  pod: "Laid over every pod's spec.",
  nodeSelector: 'Node labels that the pods require, added to their own.',
  tolerations: "Tolerations, in place of the pods' own.",
  affinity: "Affinity rules, laid over the pods' own.",
  priorityClassName: 'The priority class of the pods.',
  imageRegistry: 'A mirror, with an optional path. It replaces the registry host of every image.',
  images: 'Other images, by name or repository: a whole reference, or any of repository, tag and digest.',
  crds: '"install" to install and upgrade the CRDs, which uninstalling keeps. "existing" if they are managed elsewhere.',
  runtimePods:
    'For the pods that the operator launches alone: more labels, annotations and imagePullSecrets, and keys to omit.',
  omit: 'Label and annotation keys that are not passed on.',
  components:
    'Values for one component, which win over those for all: labels, annotations, imagePullSecrets, replicas, resources, pod.',
};

function about(key: keyof typeof ABOUT, { install: { settings, components } }: Plan): string {
  if (key === 'crds' && settings.crds === 'existing') return 'This chart holds no CRDs, so they must be "existing".';
  const launchers = components.flatMap(({ runtimePods }) => runtimePods ?? []);
  if (launchers.length === 0 || !FORWARDED.some((each) => each === key)) return ABOUT[key];
  const reach = launchers.every((ways) => key in ways)
    ? 'also reach'
    : launchers.some((ways) => key in ways)
      ? 'reach only some of'
      : 'cannot reach';
  return `${ABOUT[key]} They ${reach} the pods that the operator launches.`;
}

const TYPES: Partial<Record<ValueName, string>> = {
  imagePullSecrets: 'list',
  tolerations: 'list',
  omit: 'list',
  replicas: 'integer',
  priorityClassName: 'string',
  imageRegistry: 'string',
  crds: 'string',
};

const commented = (value: unknown) => toYaml(readable(value)).trimEnd().replace(/^/gm, '# ');

/** The number of replicas that it makes no difference to ask for, if there is one. */
function usualReplicas({ install, offered }: Plan): unknown {
  const bare = withoutValues(install, offered);
  const first = bare.components.find(({ kind }) => kind === 'Deployment');
  const count = first && valueAt(workloadOf(bare, first), ['spec', 'replicas']);
  return same(probe(bare, ['replicas'], count).objects, bare.objects) ? count : undefined;
}

function ownDefaults({ install }: Plan) {
  const objects = chartObjects(install);
  const entries = install.components.map((component) => {
    const workload = workloadOf(install, component);
    const main = mainContainerPath(install, component);
    const resources = (main && valueAt(objects, [...main, 'resources'])) ?? {};
    const replicas = isScalable(component) ? valueAt(workload, ['spec', 'replicas']) : undefined;
    return [component.name, { ...(replicas !== undefined && { replicas }), resources }] as const;
  });
  return Object.fromEntries(entries);
}

/**
 * The chart's `values.yaml`. Helm would merge a default into the user's value, where it would then beat the settings
 * for all, so the operator's own defaults stay in the templates and are shown here as comments.
 */
export function valuesFile(plan: Plan): string {
  const { install, offered, baked } = plan;
  const keys = imageKeys(install);
  // A repository is listed only for an image that has no name.
  const listed = keys.filter(({ named, image }) => named || !keys.some((each) => each.named && each.image === image));
  const images = Object.fromEntries(listed.map(({ key, image }) => [key, defined(parseImage(image))]));
  const examples: JsonMap = { images, components: ownDefaults(plan) };
  const unset: JsonMap = {
    crds: 'install',
    imagePullSecrets: [],
    imageRegistry: null,
    replicas: usualReplicas(plan) ?? null,
  };

  const sections = [...groupBy(offered, ({ path }) => path[0] as keyof typeof ABOUT)].map(([key, fields]) => {
    const head = `# ${about(key, plan)}`;
    const own = baked.find((each) => each.key === key);
    if (own?.mode === 'fixed') return `${head}\n# It has no effect: the module sets or drops it.\n# ${key}:`;
    // An empty default would count as given, and so replace the module's own.
    if (own?.mode === 'default') return `${head}\n# Unless you set it, it is:\n${commented({ [key]: own.value })}`;
    const note = own ? `\n# It is combined with:\n${commented(own.value)}` : '';
    if (key === 'pod')
      return `${head}${note}\npod:\n${fields.map(({ name }) => `  # ${ABOUT[name]}\n  ${name}: null`).join('\n')}`;
    const example = key in examples ? `\n${commented(examples[key]).replace(/^#/gm, '#  ')}` : '';
    const value = key in unset ? unset[key] : {};
    return `${head}${note}\n${toYaml({ [key]: value }).trimEnd()}${example}`;
  });
  return `# ${GENERATED}\n\n${sections.join('\n\n')}\n`;
}

const cell = (text: string) => text.replaceAll('|', '\\|');
const code = (value: unknown) =>
  cell(`\`${typeof value === 'string' ? readable(value) : JSON.stringify(readable(value))}\``);
const table = (head: readonly string[], rows: readonly (readonly string[])[]) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

export function readme(plan: Plan, chart: string, notes: readonly string[]): string {
  const { install, offered, pinned } = plan;
  const defaults: Partial<Record<ValueName, unknown>> = { replicas: usualReplicas(plan), crds: 'install' };
  const values = offered
    .filter(({ path }) => path[0] !== 'components')
    .map((field) => {
      const { path, name } = field;
      const set = name === 'crds' && install.settings.crds !== 'existing' ? undefined : valueAt(install.settings, path);
      const meaning =
        path[0] === 'runtimePods' && name !== 'omit'
          ? `More \`${name}\` for the pods that the operator launches.`
          : about(name, plan);
      const value = set ?? defaults[name];
      return [code(pathOf(field)), TYPES[name] ?? 'map', value === undefined ? '' : code(value), meaning];
    });
  const components = Object.entries(ownDefaults(plan)).map(([name, { replicas, resources }]) => [
    code(name),
    replicas === undefined ? '' : code(replicas),
    code(resources),
  ]);
  return `${[
    `<!-- ${GENERATED} -->`,
    `# ${chart}`,
    `Installs the ${install.name} operator.`,
    `\`\`\`sh\nhelm install ${chart} . --namespace ${pinned ?? chart} --create-namespace\n\`\`\``,
    [...dutiesOf(install), ...notes].map((note) => `- ${note}`).join('\n'),
    '## Values',
    table(['Value', 'Type', 'Default', 'Meaning'], [...values, ['`components.NAME`', 'map', '', ABOUT.components]]),
    '## Components',
    table(['Name', 'Replicas', 'Resources'], components),
    '## Images',
    table(
      ['Key under `images`', 'Default'],
      imageKeys(install).map(({ key, image }) => [code(key), code(image)]),
    ),
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}
