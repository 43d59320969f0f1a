import { imageReference, parseImage } from '../manifests/image';
import type { KubeObject } from '../manifests/object';
import { mapTexts, mapWords } from '../manifests/texts';

// Operators name the images that they launch in flags, variables, config files and custom resources.

const REGISTRIES =
  /^((index\.|registry-1\.)?docker\.io|quay\.io|ghcr\.io|([\w-]+\.)?gcr\.io|[\w-]+-docker\.pkg\.dev|registry\.[\w.-]+|public\.ecr\.aws|[\w.-]+\.ecr\.[\w.-]+|mcr\.microsoft\.com|[\w-]+\.azurecr\.io|nvcr\.io|docker\.elastic\.co|cr\.[\w.-]+)$/;
const NAMES_IMAGE = /image|(^|[^a-z])img([^a-z]|$)/i;
const NAMES_PART = /(pull.?(polic|secret)\w*|tag|version|label|annotation|path|dir|file|url|port|timeout)s?\W*$/i;
const ENDS_IN_IMAGE = /image(.?name)?\W*$/i;
const NAMES_SOURCE = /(registry|repository|repo)\W*$/i;

type Verdict = 'image' | 'source' | 'unsure' | undefined;

function judge(word: string, key: string, hosts: ReadonlySet<string>): Verdict {
  const host = word.split('/')[0] ?? '';
  const onRegistry = REGISTRIES.test(host) || hosts.has(host);
  if (host === word && onRegistry) return NAMES_SOURCE.test(key) || NAMES_IMAGE.test(key) ? 'source' : undefined;
  if (word.length > 600 || imageReference(word)) return undefined;
  const { tag, digest } = parseImage(word);
  const versioned = !!digest || /\d|^latest$/.test(tag ?? '');
  const hasHost = host !== word && /[.:]/.test(host);
  if (host !== word && onRegistry) return 'image';
  if (NAMES_IMAGE.test(key) && !NAMES_PART.test(key)) {
    if (
      hasHost ||
      (versioned && /^[a-z]/.test(word) && (host !== word || !/\.|^localhost/.test(word.split(':')[0] ?? '')))
    )
      return 'image';
    // Without a host or tag, the operator may well put a registry of its own in front.
    return (ENDS_IN_IMAGE.test(key) || host !== word) && !/^(true|false|null|\d+)$/.test(word) ? 'unsure' : undefined;
  }
  if (hasHost && versioned) return digest || /^v?\d+\.\d|^latest$/.test(tag ?? '') ? 'image' : 'unsure';
  return undefined;
}

export interface ImageVisitor {
  /** Returns the image to use instead. */
  image(reference: string): string;
  /** Returns what to use instead of a registry host that stands alone. */
  source(host: string): string;
  /** Told of text that may or may not be an image. */
  unsure(path: string): void;
}

/** A copy in which `visit` has replaced the images that stand in text. `hosts` are registries known to be in use. */
export function mapEmbeddedImages(object: KubeObject, hosts: ReadonlySet<string>, visit: ImageVisitor): KubeObject {
  return mapTexts(object, (text, name, path) =>
    // Most text is a number or a word, and can be passed over at once.
    !/[/:.]/.test(text) && !NAMES_IMAGE.test(name)
      ? text
      : mapWords(text, name, (word, keys, next) => {
          if (next === '=') return word;
          const verdict = keys.map((key) => judge(word, key, hosts)).find(Boolean);
          if (verdict === 'unsure') visit.unsure(path());
          return verdict === 'image' || verdict === 'source' ? visit[verdict](word) : word;
        }),
  );
}
