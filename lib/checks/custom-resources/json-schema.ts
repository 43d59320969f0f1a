import { isMap, mapValues, memoize, type JsonMap } from '../../values/json';

const TYPES = ['object', 'array', 'string', 'integer', 'number', 'boolean'];
// prettier-ignore
const LIMITS = ['minimum', 'maximum', 'multipleOf', 'minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties',
  'maxProperties'];
// The server and the validator agree on these. Others are looser in the server, or unknown to it.
const FORMATS = ['date', 'date-time', 'ipv6'];

/** A Go pattern for JavaScript; nothing if it uses syntax that only Go has. */
function translated(pattern: string): string | undefined {
  // Go lets any punctuation be escaped.
  const source = pattern.replace(/\\(.)/g, (whole, letter: string) =>
    /[ -/:-@[-`{-~]/.test(letter) ? `\\x${letter.charCodeAt(0).toString(16)}` : whole,
  );
  try {
    new RegExp(source, 'u');
    return source;
  } catch {
    return undefined;
  }
}

function convert(given: unknown): JsonMap {
  if (!isMap(given)) return {};
  const { type, nullable, pattern, format, required, properties, additionalProperties, items, not } = given;
  const schema: JsonMap = { given };
  const types = given['x-kubernetes-int-or-string'] ? ['integer', 'string'] : TYPES.filter((each) => each === type);
  if (types.length > 0) schema.type = nullable ? [...types, 'null'] : types;

  for (const key of LIMITS) if (typeof given[key] === 'number') schema[key] = given[key];
  for (const key of ['exclusiveMinimum', 'exclusiveMaximum']) schema[key] = given[key] === true;
  for (const key of ['allOf', 'anyOf', 'oneOf']) if (Array.isArray(given[key])) schema[key] = given[key].map(convert);
  if (Array.isArray(given.enum)) schema.enum = given.enum;
  if (Array.isArray(required)) schema.required = required.map(String);
  if (typeof pattern === 'string') schema.pattern = translated(pattern);
  if (FORMATS.includes(format as string)) schema.format = format;
  if (isMap(properties)) schema.properties = mapValues(properties, convert);
  if (isMap(additionalProperties)) schema.additionalProperties = convert(additionalProperties);
  if (isMap(items)) schema.items = convert(items);
  if (isMap(not)) schema.not = convert(not);
  return schema;
}

/** A CRD's schema as plain JSON Schema, draft 4, less what is malformed. Each part keeps its source as `given`. */
export const toJsonSchema = memoize<object, JsonMap>(convert);
