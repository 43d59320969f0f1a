import type { Container } from 'kubernetes-types/core/v1';
import { childPath, isMap, mapValues, type JsonMap } from '../values/json';
import { isBuiltInGroup, isKind, kinds } from './kinds';
import { groupOf, type KubeObject } from './object';
import { mapPodSpec, podTemplateOf, templatePath } from './workloads';

/** Gets free text, the name that it stands under (a flag, variable or key), and its path. Returns the new text. */
export type TextVisitor = (text: string, name: string, path: () => string) => string;

function mapArgs(args: readonly string[], path: string, visit: TextVisitor): string[] {
  return args.map((arg, index) => {
    if (typeof arg !== 'string') return arg;
    const at = () => childPath(path, index);
    const [, flag, value] = /^(--?[\w][-\w.]*)=(.*)$/s.exec(arg) ?? [];
    if (flag !== undefined && value !== undefined) return `${flag}=${visit(value, flag, at)}`;
    const before = String(args[index - 1]);
    return /^--?[\w][-\w.]*$/.test(arg) ? arg : visit(arg, /^--?[\w][-\w.]*$/.test(before) ? before : '', at);
  });
}

function mapContainer(container: Container, path: string, visit: TextVisitor): Container {
  const { command, args, env } = container;
  return {
    ...container,
    ...(command && { command: mapArgs(command, `${path}.command`, visit) }),
    ...(args && { args: mapArgs(args, `${path}.args`, visit) }),
    ...(env && {
      env: env.map((each, index) =>
        typeof each.value === 'string'
          ? { ...each, value: visit(each.value, each.name, () => `${path}.env[${index}].value`) }
          : each,
      ),
    }),
  };
}

function mapFields(value: unknown, name: string, path: () => string, visit: TextVisitor): unknown {
  if (typeof value === 'string') return visit(value, name, path);
  if (Array.isArray(value)) return value.map((each, i) => mapFields(each, name, () => childPath(path(), i), visit));
  if (!isMap(value)) return value;
  // In a `{ name, value }` pair, the name says what the value is.
  const nameOf = (key: string) => (key === 'value' && typeof value.name === 'string' ? value.name : key);
  return mapValues(value, (each, key) => mapFields(each, nameOf(key), () => childPath(path(), key), visit));
}

/**
 * A copy in which `visit` has replaced the text that programs read: commands, arguments and variables of containers,
 * the data of a ConfigMap, and the fields of a custom resource.
 */
export function mapTexts(object: KubeObject, visit: TextVisitor): KubeObject {
  if (podTemplateOf(object)) {
    const each = (field: string, containers: Container[]) =>
      containers.map((container, i) => mapContainer(container, templatePath(object, `spec.${field}[${i}]`), visit));
    return mapPodSpec(object, (spec) => ({
      ...spec,
      containers: each('containers', spec.containers),
      ...(spec.initContainers && { initContainers: each('initContainers', spec.initContainers) }),
    }));
  }
  if ('sops' in object || (isBuiltInGroup(groupOf(object.apiVersion)) && !isKind(object, kinds.ConfigMap)))
    return object;
  const fixed = ['apiVersion', 'kind', 'metadata', 'binaryData'];
  const body = (value: unknown, key: string) => (fixed.includes(key) ? value : mapFields(value, key, () => key, visit));
  return mapValues(object as JsonMap, body) as KubeObject;
}
