import { parseImage } from '../../manifests/image';
import { podTemplateOf } from '../../manifests/workloads';
import { toYaml } from '../../manifests/yaml-write';
import { childPath, defined, groupBy, type JsonMap } from '../../values/json';
import { GENERATED } from '../folder';
import { imageKeys } from './images';
import { leftOut, workloadOf } from './objects';
import type { Plan } from './plan';
import { inNamespace, same, valueAt } from './tree';
import { isScalable, probe, withoutValues, type Field, type ValueName } from './values';

// What a chart says about itself: its values file, its README and its notes.

const ABOUT: Record<ValueName | 'pod' | 'components' | 'runtimePods', string> = {
  labels: 'Labels for every object and pod, and for the pods that the operator launches if it can pass them on.',
  annotations:
    'Annotations for every object and pod, and for the pods that the operator launches if it can pass them on.',
  imagePullSecrets:
    'Names of pull secrets for every pod, and for the pods that the operator launches if it can pass them on.',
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

const TYPES: Partial<Record<ValueName, string>> = {
  imagePullSecrets: 'list',
  tolerations: 'list',
  omit: 'list',
  replicas: 'integer',
  priorityClassName: 'string',
  imageRegistry: 'string',
  crds: 'string',
};

const pathOf = ({ path }: Field) => path.reduce<string>(childPath, '');
const shown = <T>(value: T) => inNamespace(value, 'RELEASE-NAMESPACE');
const commented = (value: unknown) => toYaml(shown(value)).trimEnd().replace(/^/gm, '# ');

/** What the chart leaves out or cannot do, a sentence each. */
export function notesOf({ install, withheld, baked, refusals, templates, pinned }: Plan): string[] {
  const absent = leftOut(install).map(({ kind, metadata: { name } }) => {
    if (kind !== 'Namespace')
      return `Left out ${kind}/${name}, as Helm cannot install it with its CRD. Apply it once the operator is ready.`;
    const own = name === install.namespace;
    return `Left out ${own ? 'the Namespace' : `Namespace/${name}`}. Create it first${own ? ', or install with --create-namespace' : ''}.`;
  });
  const ignored = baked.filter(({ mode }) => mode === 'fixed');
  const stays = !pinned && install.namespace === shown(install.namespace) && Object.keys(templates).length > 0;
  return shown([
    ...absent,
    ...(stays
      ? [`The module sets the namespace, so the objects go to "${install.namespace}" whatever the release's is.`]
      : []),
    ...ignored.map(({ key }) => `The value ${key} has no effect, because the module sets or drops it.`),
    ...[...groupBy(withheld, ({ where }) => where)].map(
      ([where, group]) =>
        `The chart does not take ${group.map(({ field }) => pathOf(field)).join(', ')}: a template cannot follow the effect on ${where}. Set it in the module.`,
    ),
    ...refusals.filter(({ when }) => when.helper !== 'replicated').map(({ message }) => `The chart ${message}`),
  ]);
}

/** The number of replicas that it makes no difference to ask for, if there is one. */
function usualReplicas({ install, offered }: Plan): unknown {
  const bare = withoutValues(install, offered);
  const first = bare.components.find(({ kind }) => kind === 'Deployment');
  const count = first && valueAt(workloadOf(bare, first), ['spec', 'replicas']);
  return same(probe(bare, ['replicas'], count).objects, bare.objects) ? count : undefined;
}

function ownDefaults({ install }: Plan) {
  const entries = install.components.map((component) => {
    const workload = workloadOf(install, component);
    const main = workload && podTemplateOf(workload)?.spec.containers.find(({ name }) => name === component.container);
    const replicas = isScalable(component) ? valueAt(workload, ['spec', 'replicas']) : undefined;
    return [component.name, { ...(replicas !== undefined && { replicas }), resources: main?.resources ?? {} }] as const;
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
    const head = `# ${ABOUT[key]}`;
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
const code = (value: unknown) => cell(`\`${typeof value === 'string' ? shown(value) : JSON.stringify(shown(value))}\``);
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
      const about =
        path[0] === 'runtimePods' && name !== 'omit'
          ? `More \`${name}\` for the pods that the operator launches.`
          : ABOUT[name];
      const value = set ?? defaults[name];
      return [code(pathOf(field)), TYPES[name] ?? 'map', value === undefined ? '' : code(value), about];
    });
  const components = Object.entries(ownDefaults(plan)).map(([name, { replicas, resources }]) => [
    code(name),
    replicas === undefined ? '' : code(replicas),
    code(resources),
  ]);
  const needs = install.prerequisites.map(({ name }) => name);
  return `${[
    `<!-- ${GENERATED} -->`,
    `# ${chart}`,
    `Installs the ${install.name} operator.${needs.length > 0 ? ` The cluster needs ${needs.join(' and ')} first.` : ''}`,
    `\`\`\`sh\nhelm install ${chart} . --namespace ${pinned ?? chart} --create-namespace\n\`\`\``,
    notes.map((note) => `- ${note}`).join('\n'),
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
