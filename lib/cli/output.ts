import type { Finding, Level } from '../checks/rule';
import { groupBy, unique } from '../values/json';
import type { Terminal } from './command';

const LEVELS: readonly Level[] = ['error', 'warning', 'info'];

/** How a command wants its findings told. */
export interface Telling {
  /** The last line when there is no finding. */
  readonly clean: string;
  /** Whether an `info` is a plain fact, whose fix would only be clutter. */
  readonly terseInfo?: boolean;
}

/** Text from a manifest, with nothing in it that moves the cursor, starts a line or turns the text around. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (char) =>
    char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const rank = ({ level }: Finding) => LEVELS.indexOf(level);

/** The findings of each object, the worst first. */
const byObject = (findings: readonly Finding[]) =>
  groupBy(
    findings.toSorted((a, b) => rank(a) - rank(b)),
    ({ object }) => object,
  );

function tally(findings: readonly Finding[]): string {
  return LEVELS.map((level) => {
    const count = findings.filter((finding) => finding.level === level).length;
    return `${count} ${level}${count === 1 || level === 'info' ? '' : 's'}`;
  }).join(', ');
}

const placeOf = ({ file, line }: Finding) => (file === undefined ? '' : `${file}${line ? `:${line}` : ''}`);

const STYLES = { error: 31, warning: 33, info: 36, bold: 1, dim: 2 };

function asText(findings: readonly Finding[], { clean, terseInfo }: Telling, colour: boolean): string {
  if (findings.length === 0) return `${clean}\n`;
  const paint = (style: keyof typeof STYLES, text: string) =>
    colour ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
  const indent = ' '.repeat(11);
  const blocks = [...byObject(findings)].map(([object, all]) => {
    const lines = all.flatMap((finding, index) => {
      const { rule, level, path, message, fix } = finding;
      // A run of findings with one fix has it once, at its end.
      const withFix = !(terseInfo && level === 'info') && all[index + 1]?.fix !== fix;
      return [
        `  ${paint(level, level.padEnd(7))}  ${printable(path ? `${path}: ${message}` : message)}`,
        indent + paint('dim', `${placeOf(finding)} [${rule}]`.trim()),
        ...(withFix ? [`${indent}Fix: ${printable(fix)}`] : []),
      ];
    });
    return [paint('bold', object), ...lines].join('\n');
  });
  return `${blocks.join('\n\n')}\n\n${tally(findings)}\n`;
}

/** A code span, in which nothing is markup, a link or a mention. */
function code(given: string): string {
  const text = printable(given);
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, space] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return fence + space + text + space + fence;
}

function asMarkdown(findings: readonly Finding[], { clean, terseInfo }: Telling): string {
  if (findings.length === 0) return `${clean}\n`;
  const titles = { error: 'Errors', warning: 'Warnings', info: terseInfo ? 'Changes' : 'Notes' };
  const sections = [
    ...groupBy(
      findings.toSorted((a, b) => rank(a) - rank(b)),
      ({ level }) => level,
    ),
  ].map(([level, all]) => {
    const terse = terseInfo && level === 'info';
    const items = [...byObject(all)].flatMap(([object, ofObject]) => [
      `- **${code(object)}**`,
      ...ofObject.map((each) => {
        const about = terse ? [] : [each.rule, placeOf(each)].filter(Boolean);
        const what = `${each.path ? `${code(each.path)}: ` : ''}${code(each.message)}`;
        return `  - ${what}${about.length > 0 ? ` (${about.map(code).join(', ')})` : ''}`;
      }),
      ...(terse ? [] : unique(ofObject.map(({ fix }) => `  - Fix: ${fix}`))),
    ]);
    return `### ${titles[level]}\n\n${items.join('\n')}\n`;
  });
  return [`**${tally(findings)}**\n`, ...sections].join('\n');
}

/** Prints findings, and returns the exit status that they call for. */
export function tell(
  findings: readonly Finding[],
  format: 'text' | 'json' | 'markdown',
  telling: Telling,
  terminal: Terminal,
): 0 | 1 {
  if (format === 'json') terminal.out(`${JSON.stringify(findings, null, 2)}\n`);
  else terminal.out(format === 'text' ? asText(findings, telling, terminal.colour) : asMarkdown(findings, telling));
  return findings.some(({ level }) => level === 'error') ? 1 : 0;
}

export const countOf = (objects: readonly unknown[]): string =>
  objects.length === 1 ? '1 object' : `${objects.length} objects`;
