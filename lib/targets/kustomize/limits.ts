import { idOf, type KubeObject } from '../../manifests/object';
import { childPath, findStrings, own, unique } from '../../values/json';
import type { Problem } from '../../values/problem';

// What `kustomize build` would not give back as it was written.

const LOCAL = 'config.kubernetes.io/local-config';
const OWN_ANNOTATION = /^config\.(kubernetes\.io\/(path|index|origin)|k8s\.io\/id)$/;
// Kustomize turns objects into JSON and reads that as YAML, where these may not stand unescaped.
const UNPRINTABLE = /[\x7f-\x9f\ufffe\uffff]/;
// It writes annotations anew, as blocks unless a line ends in a space, and cannot read a block that starts with a tab.
const TABBED_BLOCK = /^(?!.* (\n|$))\t.*\n/s;

export function kustomizeProblems(object: KubeObject): Problem[] {
  const { annotations } = object.metadata;
  const at = (path: string, message: string) => ({ path: `${idOf(object)} ${path}`, message });
  const annotation = (key: string) => childPath('metadata.annotations', key);
  const local = (own(annotations, LOCAL) ?? 'false') === 'false' ? [] : [LOCAL];
  const tabbed = Object.keys(annotations ?? {}).filter((key) => TABBED_BLOCK.test(String(annotations?.[key])));
  return [
    ...local.map((key) => at(annotation(key), 'would make Kustomize drop the object without a word. Remove it.')),
    ...tabbed.map((key) =>
      at(annotation(key), 'has several lines and starts with a tab, on which Kustomize fails. Remove the tab.'),
    ),
    ...findStrings(object, (text) => UNPRINTABLE.test(text)).map((path) =>
      at(path, 'holds a control character that Kustomize fails on or changes. Remove it, or encode the text.'),
    ),
  ];
}

export function droppedAnnotations(objects: readonly KubeObject[]): string[] {
  const keys = unique(objects.flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {})));
  return keys.filter((key) => OWN_ANNOTATION.test(key)).map((key) => `Kustomize drops the annotation ${key}.`);
}
