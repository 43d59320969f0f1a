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
  const hasPath = host !== word;
  const namesImage = NAMES_IMAGE.test(key) && !NAMES_PART.test(key);
  const namesEither = namesImage || NAMES_SOURCE.test(key);
  if (REGISTRIES.test(host) || (namesEither && hosts.has(host))) {
    // The rest may come from a variable, so it is not judged. A word that ends in a colon is a key.
    if (hasPath) return word.endsWith(':') ? undefined : 'image';
    return namesEither ? 'source' : undefined;
  }
  if (word.length > 600 || imageReference(word)) return undefined;
  const { repository, tag = '', digest } = parseImage(word);
  const versioned = !!digest || /\d|^latest$/.test(tag);
  if (hasPath && /[.:]/.test(host)) {
    if (namesImage || digest || (tag && hosts.has(host)) || /^v?\d+\.\d|^latest$/.test(tag)) return 'image';
    return versioned || namesEither ? 'unsure' : undefined;
  }
  if (!namesImage || /^(true|false|null|\d.*)$/.test(word)) return undefined;
  // `cache.example.com:5000` is an address.
  if ((versioned || (tag && hasPath)) && (hasPath || !/\.|^localhost$/.test(repository))) return 'image';
  // Without a host or tag, the operator may well put a registry of its own in front.
  return ENDS_IN_IMAGE.test(key) || hasPath ? 'unsure' : undefined;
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
    !/[/:]/.test(text) && !NAMES_IMAGE.test(name) && !NAMES_SOURCE.test(name) && !/\s/.test(text)
      ? text
      : mapWords(text, name, (whole, keys, next) => {
          const [, scheme = '', word = whole] = /^((?:oci|docker):\/\/)(.+)/.exec(whole) ?? [];
          if (next === '=') return whole;
          const verdict = keys.map((key) => judge(word, key, hosts)).find(Boolean);
          if (verdict === 'unsure') visit.unsure(path());
          return verdict === 'image' || verdict === 'source' ? scheme + visit[verdict](word) : whole;
        }),
  );
}
