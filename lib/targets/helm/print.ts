import { toYaml } from '../../manifests/yaml-write';
import { isMap, unique, type JsonMap } from '../../values/json';
import { Choice, EMBEDDED, embedded, isDynamicText, NAMESPACE, plainUnless, Slot, Sparse, type Call } from './tree';

const RELEASE_NAMESPACE = '.Release.Namespace';
// Helm deletes these words from whatever it renders.
const NO_VALUE = '<no value>';

// Helm trims documents, and `{{-` trims what precedes it, so a block scalar would lose its last spaces.
const mustBeQuoted = (text: string) => text.includes(NO_VALUE) || /\s$/.test(text.replace(/\n$/, '')) || text === '\n';
const isPlain = plainUnless((text) => isDynamicText(text) || mustBeQuoted(text));

/** Text in double quotes, with escapes that YAML and Go read alike. */
const quoted = (text: string) =>
  JSON.stringify(text)
    .replace(/[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll(NO_VALUE, '\\u003cno value>');

/** Text that Helm renders as it is. */
export const escaped = (text: string): string =>
  text.replace(new RegExp(`\\{\\{|\\{(?=${NAMESPACE}|zzcall)`, 'g'), (braces) => `{{ "${braces}" }}`);

/** JSON as an argument in Go's template language. */
export function goLiteral(value: unknown): string {
  if (Array.isArray(value)) return `(${['list', ...value.map(goLiteral)].join(' ')})`;
  if (isMap(value)) return `(${['dict', ...pairsOf(value)].join(' ')})`;
  if (typeof value !== 'string') return value === null ? 'nil' : JSON.stringify(value);
  const parts = value.split(NAMESPACE).flatMap((part) => [RELEASE_NAMESPACE, ...(part ? [quoted(part)] : [])]);
  return parts.length > 2 ? `(print ${parts.slice(1).join(' ')})` : (parts[1] ?? '""');
}

const pairsOf = (map: JsonMap) =>
  Object.entries(map).flatMap(([key, value]) => (value === undefined ? [] : `${goLiteral(key)} ${goLiteral(value)}`));

const indented = (lines: readonly string[], by = '  ') => lines.map((line) => line && by + line);

/** A call's arguments, with each map that would make a long line on lines of its own. */
function argumentsOf(args: JsonMap, wrap: boolean): string {
  const pairs = Object.entries(args).flatMap(([key, value]) => {
    const [pair] = pairsOf({ [key]: value });
    if (!pair || !wrap || !isMap(value) || pair.length < 50) return pair ?? [];
    return [`"${key}" (dict`, ...indented(pairsOf(value)), ')'].join('\n');
  });
  return `(dict ${['"root" .', ...pairs].join(' ')})`;
}

/** Writes the templates of one chart, and collects the named templates that they call. */
export class Printer {
  /** The bodies of named templates, by name. */
  readonly aliases = new Map<string, string>();

  private readonly uses = new Map<string, number>();

  /** `templates` are all that will be written, so that labels and annotations which they repeat can get a name. */
  constructor(
    private readonly chart: string,
    templates: unknown,
  ) {
    const count = (node: unknown): void => {
      if (node instanceof Slot && ['labels', 'annotations'].includes(node.call.helper)) {
        const key = JSON.stringify(node.call);
        this.uses.set(key, (this.uses.get(key) ?? 0) + 1);
      } else if (typeof node === 'object' && node && !isPlain(node)) Object.values(node).forEach(count);
    };
    count(templates);
  }

  /** A call of a named template. */
  include(helper: string, args?: JsonMap, wrap = false): string {
    return `include "${this.chart}.${helper}" ${args ? argumentsOf(args, wrap) : '.'}`;
  }

  /** A call as a pipeline. */
  pipeline(call: Call, wrap = false): string {
    const { helper, args } = call;
    if (helper === 'revision') return '.Release.Revision';
    if (helper === 'inNamespace') return `eq ${RELEASE_NAMESPACE} ${goLiteral(args?.name)}`;
    if (helper === 'outsideNamespace') return `ne ${RELEASE_NAMESPACE} ${goLiteral(args?.name)}`;
    if (helper === 'longerNamespace') return `gt (len ${RELEASE_NAMESPACE}) ${goLiteral(args?.length)}`;
    if (helper === 'base64') return `${goLiteral(args?.text)} | b64enc | quote`;
    if (helper === 'withPrefix') {
      const prefixed = args?.prefix ? ` | print ${goLiteral(args.prefix)}` : '';
      return `${this.pipeline(args?.text as Call)}${prefixed} | include "${this.chart}.yaml"`;
    }
    const repeated = (this.uses.get(JSON.stringify(call)) ?? 0) > 1;
    const alias = repeated ? `${(args?.component as string | undefined) ?? 'common'}.${helper}` : call.alias;
    if (!alias) return this.include(helper, args, wrap);
    const direct = this.include(helper, args, true);
    let name = `${this.chart}.${alias}`;
    for (let count = 2; (this.aliases.get(name) ?? direct) !== direct; count++) name = `${this.chart}.${alias}${count}`;
    this.aliases.set(name, direct);
    return `include "${name}" .`;
  }

  /** Text with its actions filled in, and all else escaped. */
  text(text: string): string {
    return escaped(text)
      .replaceAll(NAMESPACE, `{{ ${RELEASE_NAMESPACE} }}`)
      .replace(EMBEDDED, (_whole, hex: string) => `{{ ${this.pipeline(embedded(hex))} }}`);
  }

  /** The lines of one object. `shelve` may put something else in place of the lines of a top-level field. */
  document(node: unknown, shelve = (_key: string, lines: string[]) => lines): string[] {
    if (node instanceof Choice) return this.choice(node, (each) => this.document(each, shelve));
    const { apiVersion, kind, metadata, ...body } = node as JsonMap;
    const fields = Object.entries({ apiVersion, kind, metadata, ...body });
    return fields.flatMap(([key, value]) => shelve(key, this.entry(`${this.scalar(key)}:`, value, 0)));
  }

  private choice({ when, then, otherwise }: Choice, print: (node: unknown) => string[]): string[] {
    const condition = this.pipeline(when);
    if (then === undefined) return [`{{- if not (${condition}) }}`, ...print(otherwise), '{{- end }}'];
    const others = otherwise === undefined ? [] : ['{{- else }}', ...print(otherwise)];
    return [`{{- if ${condition} }}`, ...print(then), ...others, '{{- end }}'];
  }

  /** The condition under which a node is there, or `true`. */
  private presence(node: unknown): string | boolean {
    const any = (conditions: (string | boolean)[]) => {
      const open = unique(conditions.filter((each) => typeof each === 'string'));
      if (conditions.includes(true)) return true;
      return open.length > 1 ? `or ${open.map((each) => `(${each})`).join(' ')}` : (open[0] ?? false);
    };
    const both = (a: string, b: string | boolean) => (typeof b === 'string' ? `and (${a}) (${b})` : b && a);
    if (node instanceof Slot) return node.always || this.pipeline(node.call);
    if (node instanceof Sparse) return any(Object.values(node.content).map((each) => this.presence(each)));
    if (!(node instanceof Choice)) return node !== undefined;
    const [when, then, otherwise] = [this.pipeline(node.when), this.presence(node.then), this.presence(node.otherwise)];
    return then === otherwise ? then : any([both(when, then), both(`not (${when})`, otherwise)]);
  }

  private scalar(text: string): string {
    if (isPlain(text) && !text.includes('\n')) return escaped(toYaml(text).trimEnd());
    const filled = this.text(quoted(text));
    const alone = text === NAMESPACE || text.match(EMBEDDED)?.[0] === text;
    // A namespace such as 123 or `no` is text only in quotes.
    return alone ? `${filled.slice(1, -4)} | quote }}` : filled;
  }

  /** The lines of a field or an item. `lead` is its key and colon, or its dash; `depth` is the column of that. */
  private entry(lead: string, node: unknown, depth: number): string[] {
    if (node instanceof Choice) return this.choice(node, (each) => this.entry(lead, each, depth));
    if (node instanceof Sparse) {
      const [condition, lines] = [this.presence(node), this.entry(lead, node.content, depth)];
      return condition === true ? lines : [`{{- if ${condition} }}`, ...lines, '{{- end }}'];
    }
    if (node instanceof Slot) {
      const pipeline = this.pipeline(node.call, true);
      const fill = (source: string) =>
        node.inline
          ? `${lead} {{ ${source} }}`.split('\n')
          : [lead, ...indented(`{{- ${source} | nindent ${depth + 2} }}`.split('\n'))];
      return node.always ? fill(pipeline) : [...`{{- with ${pipeline} }}`.split('\n'), ...fill('.'), '{{- end }}'];
    }
    if (typeof node === 'string' && !isPlain(node) && (mustBeQuoted(node) || !node.includes('\n'))) {
      return [`${lead} ${this.scalar(node)}`];
    }
    if (typeof node === 'string' || isPlain(node)) {
      const holder = toYaml(lead === '-' ? [node] : { k: node }).slice(lead === '-' ? 1 : 2, -1);
      return (lead + this.text(holder)).split('\n');
    }
    const children = Array.isArray(node)
      ? node.flatMap((item) => this.entry('-', item, depth + 2))
      : Object.entries(node as JsonMap).flatMap(([key, value]) => this.entry(`${this.scalar(key)}:`, value, depth + 2));
    const [first = '', ...rest] = children;
    return lead === '-' && !first.startsWith('{{-') ? [`- ${first}`, ...indented(rest)] : [lead, ...indented(children)];
  }
}
