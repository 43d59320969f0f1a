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

// Under these keys and in these kinds, an image is a pattern for other people's images, and is not pulled.
const NAMES_PATTERN = /allow|den(y|ied)|block|pattern|glob\b|match|exclu|ignor|skip|trust|whitelist|verif|forbid/i;
const POLICY_KINDS = /polic|constraint|kyverno|gatekeeper|sigstore/i;
const NAMES_TAG = /[-_.]?(image[-_.]?)?(tag|version)$/i;

type Verdict = 'image' | 'source' | 'unsure' | undefined;

function judge(word: string, key: string, hosts: ReadonlySet<string>): Verdict {
  const host = word.split('/')[0] ?? '';
  const hasPath = host !== word;
  const namesImage = NAMES_IMAGE.test(key) && !NAMES_PART.test(key);
  const namesEither = namesImage || NAMES_SOURCE.test(key);
  if (REGISTRIES.test(host) || (namesEither && hosts.has(host))) {
    // The rest may come from a variable, so it is not judged. A word that ends in a colon is a key.
    if (hasPath) return word.endsWith(':') ? undefined : 'image';
    // Docker Hub stands for every name without a host, whoever pulls it.
    return namesEither ? (host.endsWith('docker.io') ? 'unsure' : 'source') : undefined;
  }
  if (word.length > 600 || imageReference(word)) return undefined;
  const { repository, tag = '', digest } = parseImage(word);
  const versioned = !!digest || /\d|^latest$/.test(tag);
  if (hasPath && /[.:]/.test(host)) {
    if (namesImage || digest || (tag && hosts.has(host)) || /^v?\d+\.\d|^latest$/.test(tag)) return 'image';
    return versioned || namesEither ? 'unsure' : undefined;
  }
  if (/^(true|false|null|\d.*)$/.test(word)) return undefined;
  if (!namesImage)
    return (hasPath && namesEither) || (/^v?\d+\.\d/.test(tag) && !host.split(':')[0]?.includes('.'))
      ? 'unsure'
      : undefined;
  // `cache.example.com:5000` is an address.
  if ((versioned || (tag && hasPath)) && (hasPath || !/\.|^localhost$/.test(repository))) return 'image';
  // Without a host or tag, the operator may well put a registry of its own in front.
  return ENDS_IN_IMAGE.test(key) || hasPath ? 'unsure' : undefined;
}

export interface ImageVisitor {
  /** Returns the image to use instead. `version` is its tag, if that stands apart under a key of its own. */
  image(reference: string, version?: string): string;
  /** Returns what to use instead of a registry host that stands alone. */
  source(host: string, path: string): string;
  /** Told of text that may or may not be an image to pull. */
  unsure(path: string): void;
}

/** The one value under a key such as `AGENT_TAG` that belongs to `name`, such as `AGENT_IMAGE`. */
function versionBeside(object: KubeObject, name: string, path: string): string | undefined {
  const stem = name.replace(/[-_.]?(image)?[-_.]?(repo(sitory)?|name)?$/i, '');
  const parent = (at: string) => at.replace(/(\[\d+\])?(\.[^.]*|\[[^[]*)$/, '');
  const found: string[] = [];
  mapTexts(object, (text, key, at) => {
    if (NAMES_TAG.test(key) && key.replace(NAMES_TAG, '') === stem && parent(at()) === parent(path)) found.push(text);
    return text;
  });
  return found.length === 1 ? found[0] : undefined;
}

/** A copy in which `visit` has replaced the images that stand in text. `hosts` are registries known to be in use. */
export function mapEmbeddedImages(object: KubeObject, hosts: ReadonlySet<string>, visit: ImageVisitor): KubeObject {
  return mapTexts(object, (text, name, path) => {
    // Most text is a number or a word, and can be passed over at once.
    if (!/[/:\s]/.test(text) && !NAMES_IMAGE.test(name) && !NAMES_SOURCE.test(name)) return text;
    return mapWords(text, name, (whole, keys, next) => {
      const [, scheme = '', word = whole] = /^((?:oci|docker):\/\/)(.+)/.exec(whole) ?? [];
      const verdict = next === '=' ? undefined : keys.map((key) => judge(word, key, hosts)).find(Boolean);
      if (!verdict) return whole;
      const matches =
        word.includes('*') ||
        keys.some((key) => NAMES_PATTERN.test(key)) ||
        POLICY_KINDS.test(`${object.apiVersion} ${object.kind}`);
      if (verdict === 'unsure' || matches) {
        visit.unsure(path());
        return whole;
      }
      if (verdict === 'source') return scheme + visit.source(word, path());
      const { tag, digest } = parseImage(word);
      return (
        scheme + visit.image(word, tag || digest || word !== text ? undefined : versionBeside(object, name, path()))
      );
    });
  });
}
