import { writeHelmChart } from '../targets/helm';
import { writeKustomizeBase } from '../targets/kustomize';
import { asProblem, type WarningHandler } from '../install/verdict';
import { choice, defineCommand, UsageError } from './command';
import { loadOperator } from './export-module';

const HELP = `Usage: operator-constructs export helm|kustomize MODULE --out DIR [FLAG...]

Writes a Helm chart or a Kustomize base. MODULE is a JavaScript or TypeScript file, or a package, whose default
export is a function from settings to an install. Files in DIR that no export wrote are never changed.

Flags:
  --out DIR                 The folder to write
  --check                   Write nothing, and exit 1 if DIR is out of date
  --chart-name NAME         The chart's name (default: the operator's)
  --chart-version VERSION   The chart's version (default: the main image's tag, else 0.1.0)

Examples:
  operator-constructs export helm ./operator.ts --out chart
  operator-constructs export kustomize ./operator.js --out base --check
`;

const STALE = { add: 'missing', update: 'differs', remove: 'no longer needed' };

export const command = defineCommand({
  help: HELP,
  options: {
    out: { type: 'string' },
    check: { type: 'boolean' },
    'chart-name': { type: 'string' },
    'chart-version': { type: 'string' },
  },
  async run({ values, positionals }, terminal) {
    const [given, module, ...others] = positionals;
    const { out, check, 'chart-name': name, 'chart-version': version } = values;
    if (given === undefined || module === undefined || others.length > 0) {
      throw new UsageError('name a format and one module, as in "export helm ./operator.js --out chart".');
    }
    const format = choice('the format', given, ['helm', 'kustomize']);
    if (!out) throw new UsageError('--out is required. Name the folder to write.');
    if (format === 'kustomize' && (name ?? version) !== undefined) {
      throw new UsageError('--chart-name and --chart-version are for helm. Remove them.');
    }

    const operator = await loadOperator(module);
    const onWarning: WarningHandler = (warning) => {
      const { path, message } = asProblem(warning);
      terminal.err(`warning: ${path}: ${message}\n`);
    };
    const { files, changes, notes } =
      format === 'helm'
        ? writeHelmChart(out, operator, { check, onWarning, name, version })
        : writeKustomizeBase(out, operator({}), { check, onWarning });

    if (!check) {
      terminal.out(`Wrote ${files.length} files to ${out}.\n${notes.map((note) => `- ${note}\n`).join('')}`);
      return 0;
    }
    const lines = changes.map(({ path, change }) => `  ${path}: ${STALE[change]}\n`).join('');
    terminal.out(lines ? `${out} is out of date:\n${lines}Export again without --check.\n` : `${out} is up to date.\n`);
    return lines ? 1 : 0;
  },
});
