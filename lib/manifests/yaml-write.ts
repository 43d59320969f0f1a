import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type DumpOptions, type ScalarStyleRule } from 'js-yaml';
import { isMap, memoize } from '../values/json';
import { sourceOfSpec } from './loaded-specs';
import type { KubeObject } from './object';
import { goNumber } from './yaml-schema';

// Go's reader, which kubectl uses, takes more spellings for numbers than any YAML version does, and ends a line at
// characters that YAML 1.2 does not. It also refuses a block whose first line starts with a tab.
const MISREAD_BY_GO = /^\n*\t|[\u0085\u2028\u2029]/;

const quoteForGo: ScalarStyleRule = (layout) => {
  const { value, tag } = layout.node;
  if (!tag.endsWith(':str')) return;
  // A block that ends in blank lines needs an end marker, and so cannot be joined with other text.
  if (MISREAD_BY_GO.test(value) || goNumber(value) !== undefined || value.endsWith('\n\n') || value === '=') {
    layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
  }
};

const OPTIONS: DumpOptions = {
  noRefs: true,
  lineWidth: -1,
  quoteStyle: 'double',
  scalarStyleRules: [quoteForGo, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)],
};

/** Any JSON as one YAML document that kubectl reads back unchanged. */
export const toYaml = (value: unknown): string => dump(value, OPTIONS);

// Most bytes of an install are the specs of its CRDs, which a fleet shares and a release has as text already.
const specText = memoize((spec: object) => sourceOfSpec(spec)?.text ?? toYaml({ spec }));

function documentOf(object: KubeObject): string {
  // SOPS's checksum depends on the order of keys.
  if ('sops' in object) return toYaml(object);
  const { apiVersion, kind, metadata, ...body } = object;
  if (kind !== 'CustomResourceDefinition' || !isMap(body.spec)) return toYaml({ apiVersion, kind, metadata, ...body });
  const { spec, ...rest } = body;
  return toYaml({ apiVersion, kind, metadata }) + specText(spec) + (Object.keys(rest).length > 0 ? toYaml(rest) : '');
}

/** The objects as one file of YAML documents. */
export const toYamlDocuments = (objects: readonly KubeObject[]): string => objects.map(documentOf).join('---\n');
