import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type DumpOptions, type ScalarStyleRule } from 'js-yaml';
import { isMap, memoize } from '../values/json';
import type { KubeObject } from './object';

// Go's reader, which kubectl uses, takes more spellings for numbers than any YAML version does, and ends a line at
// characters that YAML 1.2 does not. It also refuses a block whose first line starts with a tab.
const MISREAD_BY_GO = /^[-+]?[._]*\d[\w.+-]*$|^=$|^\n*\t|[\u0085\u2028\u2029]/;
// Forms that no reader takes for a number, such as 128Mi, 10s and 1.2.3, stay unquoted.
const HARMLESS = /^\d+(\.\d+)?([KMGTPE]i|[mkMGsh])$|^\d+\.\d+\.\d[\w.+-]*$/;

const quoteForGo: ScalarStyleRule = (layout) => {
  const { value, tag } = layout.node;
  if (tag.endsWith(':str') && MISREAD_BY_GO.test(value) && !HARMLESS.test(value))
    layout.style = SCALAR_STYLE.DOUBLE_QUOTED;
};

const OPTIONS: DumpOptions = {
  noRefs: true,
  lineWidth: -1,
  quoteStyle: 'double',
  scalarStyleRules: [quoteForGo, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)],
};

/** Any JSON as one YAML document that kubectl reads back unchanged. */
export const toYaml = (value: unknown): string => dump(value, OPTIONS).replace(/^\.\.\.\n$(?![^])/m, '');

// Most bytes of an install are the specs of its CRDs, which the installs of a fleet share.
const specText = memoize((spec: object) => toYaml({ spec }));

function documentOf(object: KubeObject): string {
  const { apiVersion, kind, metadata, ...body } = object;
  if (kind !== 'CustomResourceDefinition' || !isMap(body.spec)) return toYaml({ apiVersion, kind, metadata, ...body });
  const { spec, ...rest } = body;
  return toYaml({ apiVersion, kind, metadata }) + specText(spec) + (Object.keys(rest).length > 0 ? toYaml(rest) : '');
}

/** The objects as one file of YAML documents. */
export const toYamlDocuments = (objects: readonly KubeObject[]): string => objects.map(documentOf).join('---\n');
