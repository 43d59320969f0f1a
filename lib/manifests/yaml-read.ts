import { readFileSync } from 'node:fs';
import { CORE_SCHEMA, loadAll, mergeTag } from 'js-yaml';
import type { KubeObject } from './object';

/** Where an object was loaded from. */
export interface Origin {
  readonly file: string;
  /** The line of a field such as `spec.ports[0]`, or of the nearest thing around it that exists. */
  line(path?: string): number;
}

const origins = new WeakMap<object, Origin>();

export const originOf = (object: KubeObject): Origin | undefined => origins.get(object);

/** The objects in YAML or JSON text. `file` names it in errors. */
export function parseManifests(text: string, file: string): KubeObject[] {
  return loadAll(text, { filename: file, schema: CORE_SCHEMA.withTags(mergeTag) }).filter(Boolean) as KubeObject[];
}

/** Reads files and folders as kubectl does. */
export function loadManifests(...paths: string[]): KubeObject[] {
  return paths.flatMap((path) => parseManifests(readFileSync(path, 'utf8'), path));
}
