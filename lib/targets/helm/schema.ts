import { SYNC_WAVE } from '../../manifests/gitops';
import { DIGEST, HOST, REPOSITORY, SEGMENT, TAG } from '../../manifests/image';
import { PATTERNS } from '../../manifests/syntax';
import { groupBy, mapValues, type JsonMap } from '../../values/json';
import { GENERATED } from '../folder';
import { imageKeys } from './images';
import type { Plan } from './plan';
import type { Field, ValueName } from './values';

const text = (pattern: string, maxLength?: number) => ({ type: 'string', pattern: `^(${pattern})$`, maxLength });
const ref = (name: string) => ({ $ref: `#/definitions/${name}` });
const closed = (properties: JsonMap) => ({ type: 'object', additionalProperties: false, properties });

/** As in the settings, `null` for a field means that it is not set. */
const nullable = <T extends { readonly type: string | readonly string[] }>(schema: T) => ({
  ...schema,
  type: [schema.type, 'null'].flat(),
});
const struct = (properties: Readonly<Record<string, { readonly type: string | readonly string[] }>>) =>
  closed(mapValues(properties, nullable));

const objectName = text(PATTERNS.objectName, 253);
const labelKey = {
  ...text(`(${PATTERNS.objectName}/)?${PATTERNS.word}`),
  allOf: [{ pattern: '^([^/]{1,253}/)?[^/]{1,63}$' }],
};
const labels = { type: 'object', propertyNames: labelKey, additionalProperties: text(`(${PATTERNS.word})?`, 63) };
const secretName = nullable(text(`${PATTERNS.objectName}|\\s*`, 253));
const amounts = {
  type: 'object',
  propertyNames: { pattern: '^(cpu|memory|ephemeral-storage)$|^hugepages-|/' },
  additionalProperties: { ...text(PATTERNS.quantity, 64), type: ['string', 'number', 'null'], minimum: 0 },
};
const having = (key: string, schema: JsonMap) => ({ required: [key], properties: { [key]: schema } });
const anyValue = having('operator', { const: 'Exists' });
/** What the server asks of a toleration's fields together. */
const coherent = [
  { anyOf: [anyValue, having('key', { minLength: 1 })] },
  { not: { allOf: [anyValue, having('value', { minLength: 1 })] } },
  { anyOf: [{ not: { required: ['tolerationSeconds'] } }, having('effect', { const: 'NoExecute' })] },
];
const anyMap = { type: 'object' };

const SCHEMAS: Record<
  Exclude<ValueName, 'images' | 'crds'>,
  { readonly type: string | readonly string[] } & JsonMap
> = {
  labels,
  annotations: {
    type: 'object',
    propertyNames: labelKey,
    properties: { [SYNC_WAVE]: text('[-+]?\\d{1,9}') },
    additionalProperties: { type: 'string' },
  },
  imagePullSecrets: {
    type: 'array',
    items: { ...secretName, type: ['string', 'object', 'null'], required: ['name'], properties: { name: secretName } },
  },
  replicas: { ...text('autoscaled'), type: ['integer', 'string'], minimum: 0, maximum: 2 ** 31 - 1 },
  resources: struct({ requests: amounts, limits: amounts }),
  nodeSelector: labels,
  tolerations: {
    type: 'array',
    items: {
      allOf: coherent,
      ...closed({
        key: { type: 'string' },
        value: { type: 'string' },
        operator: { enum: ['Equal', 'Exists', 'Lt', 'Gt'] },
        effect: { enum: ['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute'] },
        tolerationSeconds: { type: 'integer', minimum: 0 },
      }),
    },
  },
  affinity: struct({ nodeAffinity: anyMap, podAffinity: anyMap, podAntiAffinity: anyMap }),
  priorityClassName: objectName,
  imageRegistry: { ...text(`${HOST}(/${SEGMENT})*/?`), allOf: [{ pattern: '^(localhost(/|$)|[^/]*[.:])' }] },
  omit: { type: 'array', items: labelKey },
};

const imageOverride = {
  ...text(`${REPOSITORY}(:${TAG})?(@(${DIGEST}))?`),
  ...struct({ repository: text(REPOSITORY), tag: text(TAG), digest: text(DIGEST) }),
  type: ['string', 'object'],
};

function propertiesOf(fields: readonly Field[], depth: number): JsonMap {
  const groups = [...groupBy(fields, ({ path }) => path[depth] ?? '')].map(([key, group]) => {
    const leaf = group.find(({ path }) => path.length === depth + 1);
    return [key, leaf ? ref(leaf.name) : nullable(closed(propertiesOf(group, depth + 1)))];
  });
  return Object.fromEntries(groups) as JsonMap;
}

/** The chart's `values.schema.json`. Helm gives a chart the values of its `subcharts`, and `global`. */
export function schemaOf({ install, offered }: Plan, subcharts: readonly string[]): string {
  const images = Object.fromEntries(imageKeys(install).map(({ key }) => [key, ref('image')]));
  const crds = install.settings.crds === 'existing' ? text('existing') : text('install|existing');
  const others = Object.fromEntries(['global', ...subcharts].map((key) => [key, anyMap]));
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $comment: GENERATED,
    ...closed({ ...propertiesOf(offered, 0), ...others }),
    definitions: { ...mapValues({ ...SCHEMAS, images: closed(images), crds }, nullable), image: imageOverride },
  };
  return `${JSON.stringify(schema, undefined, 2)}\n`;
}
