import { kinds } from '../../manifests/kinds';
import { childPath, isMap } from '../../values/json';
import { targets, textAt, type Policy, type Template } from './policy';

// Where a Secret's values stand in a policy itself, instead of being looked up or encrypted.

const ACTION = /\{\{[^]*?(\}\}|$)/g;
const COMPUTED = '\0';
const IS_SECRET = /\bkind["']? *: *["']?Secret\b/;
const NEXT_OBJECT = /^---|^ *- [ {"']*(?=complianceType|metadataCompliance|object[DS]|recordDiff|recreateOption)/m;
// The rest of the line, and the lines below it that are indented further.
const VALUES = /^( *)(?! )(?:[^\n]*?[{,] ?)?["']?(?:stringD|d)ata["']? *:([^\n]*(?:\n(?:\1 [^\n]*|[ \0]*(?=\n)))*)/gm;

/** The Secrets with data in YAML that need not parse, as a Go template does not. Their actions are blanked. */
export function secretsSpeltIn(text: string): string[] {
  if (!IS_SECRET.test(text)) return [];
  const objects = text.replace(ACTION, COMPUTED).split(NEXT_OBJECT);
  return objects.filter((each) => IS_SECRET.test(each) && each.search(VALUES) >= 0);
}

function spellsPlainSecret(text: string): boolean {
  const entries = secretsSpeltIn(text)
    .flatMap((secret) => [...secret.matchAll(VALUES)])
    .map(([, , values = '']) => values.replace(/^( *\{[^}]*)[^]*/, '$1').replace(/: [|>][-+]?\s+/g, ': '))
    .flatMap((values) => values.split(/[\n,]/));
  return entries.some((entry) => /: *["']?[^\s"']/.test(entry) && !/\0|\$ocm_encrypted:|^\s*#/.test(entry));
}

/** The paths of such values in a template's definition, which may be a Secret or wrap one, as another policy does. */
export function plainSecretsIn({ definition, templated }: Template): string[] {
  const computed = new Set(templated);
  const plain = (value: unknown) => !!value && !computed.has(textAt(value));
  // The whole map may be one template, or one late value.
  const holdsPlain = (field: unknown) => (isMap(field) ? Object.values(field) : [field]).some(plain);
  const within = (value: unknown, path: () => string): string[] => {
    if (typeof value === 'string') return spellsPlainSecret(value) ? [path()] : [];
    if (Array.isArray(value)) return value.flatMap((item, index) => within(item, () => childPath(path(), index)));
    // A CRD holds no data, but its descriptions may quote a Secret.
    if (!isMap(value) || targets(value, kinds.CustomResourceDefinition)) return [];
    if (!targets(value, kinds.Secret)) {
      return Object.entries(value).flatMap(([key, item]) => within(item, () => childPath(path(), key)));
    }
    return ['data', 'stringData'].filter((field) => holdsPlain(value[field])).map((field) => childPath(path(), field));
  };
  return within(definition, () => 'objectDefinition');
}

/** The paths of such values anywhere in a policy. */
export const plainSecretsOf = ({ raw = '', templates }: Policy): string[] => [
  ...(spellsPlainSecret(raw) ? ['spec.object-templates-raw'] : []),
  ...templates.flatMap((template) => plainSecretsIn(template).map((path) => `${template.path}.${path}`)),
];
