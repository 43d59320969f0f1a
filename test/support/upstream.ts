import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parseManifests } from '../../lib/manifests/yaml-read';

const ROOT = join(__dirname, '../../../shared/upstream');

/** The path of other projects' manifests, which are read in place. */
export function upstreamPath(path) {
  if (!existsSync(ROOT)) throw new Error(`This suite needs the upstream test data in ${ROOT}.`);
  return join(ROOT, path);
}

export function upstream(path) {
  const bytes = readFileSync(upstreamPath(path));
  return parseManifests((path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString(), path);
}
