// npm run bench [-- PATTERN]: times whole processes beside their peers. PATTERN picks rows by name.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { loadManifests } from 'operator-constructs';
import { createCluster } from 'operator-constructs/testing';
import { writeInputs } from './inputs';
import { measure, runOnce, type Figure, type Job } from './measure';

const pattern = new RegExp(process.argv[2] ?? '^(?!drift)');
const runs = Number(process.env.BENCH_RUNS ?? 5);
const root = join(__dirname, '..');
// Inside the checkout, so that the programs to type-check find the package by its name.
mkdirSync(join(root, '.cache'), { recursive: true });
const scratch = mkdtempSync(join(root, '.cache/bench-'));
const inputs = writeInputs(scratch);

const node = (...args: string[]): Job => ({ command: [process.execPath, ...args] });
const job = (name: string, ...args: string[]) => node(join(__dirname, 'jobs', name), ...args);
const cli = (...args: string[]): Job => ({ ...node(join(root, 'build/cli/main.js'), ...args), alsoFine: [1] });
const readyMade = join(scratch, 'ready-made.json');
const fleet = (mode: string, count: number) => job('fleet.js', mode, String(count), join(scratch, mode), readyMade);
const show = ({ ms, megabytes }: Figure) => `${ms.toFixed(0)} ms, ${megabytes.toFixed(0)} MB`;

function row(name: string, jobs: () => readonly Job[], summary: (times: number[]) => string) {
  if (!pattern.test(name)) return;
  const figures = measure(jobs(), runs, scratch);
  console.log(`| ${name} | ${figures.map(show).join(' | ')} | ${summary(figures.map(({ ms }) => ms))} |`);
}

const faster = ([ours = 0, peer = 0]: number[]) => `${(peer / ours).toFixed(2)}x faster`;
const slower = ([ours = 0, peer = 0]: number[]) => `${(ours / peer).toFixed(2)}x its time`;
const growth = ([, usual = 0, tenfold = 0]: number[]) => `${(tenfold / usual).toFixed(1)}x`;

function besidePeers() {
  console.log('\n| Work | Ours | Peer | Result |\n|---|---|---|---|');
  const plainCdk8s = () => (runOnce(fleet('ready-made', 200), scratch), fleet('plain', 200));
  const release =
    ({ file }: { file: string }) =>
    () => [
      job('release.js', file, join(scratch, 'out')),
      { command: ['kustomize', 'build', dirname(file), '-o', join(scratch, 'built.yaml')] },
    ];
  const linter = { command: ['kube-linter', 'lint', ...inputs.corpus], alsoFine: [1] };
  row('200 installs to files, beside plain cdk8s', () => [fleet('files', 200), plainCdk8s()], faster);
  row('2,000 installs to files, beside our 200', () => [fleet('files', 2000), fleet('files', 200)], slower);
  row('200 installs through app.synth(), beside plain cdk8s', () => [fleet('construct', 200), plainCdk8s()], slower);
  row("prometheus-operator's release, beside kustomize", release(inputs.prometheus), faster);
  row("Kuadrant's release, beside kustomize", release(inputs.usual), faster);
  row(
    'One install to a file, beside bare Node',
    () => [fleet('files', 1), node('-e', '0')],
    ([a = 0, b = 0]) => `${(a - b).toFixed(0)} ms more`,
  );
  row('check on ten releases, beside kube-linter', () => [cli('check', ...inputs.corpus), linter], faster);
}

function bySize() {
  console.log('\n| Work | Small | Usual | Ten times the usual | Growth |\n|---|---|---|---|---|');
  const sizes = [inputs.small, inputs.usual, inputs.tenfold];
  const each = (make: (input: (typeof sizes)[number], index: number) => Job) => () =>
    sizes.map((input, index) => ({ ...make(input, index), env: { BENCH_RELEASE: input.file } }));
  row(
    'check',
    each(({ file }) => cli('check', file)),
    growth,
  );
  row(
    'diff',
    each(({ file, next }) => cli('diff', file, next)),
    growth,
  );
  for (const format of ['helm', 'kustomize']) {
    const exported = (_: unknown, index: number) =>
      cli('export', format, join(__dirname, 'jobs/loaded.js'), '--out', join(scratch, `${format}-${index}`));
    row(
      `export ${format}`,
      each((input, index) => ({ ...exported(input, index), alsoFine: [] })),
      growth,
    );
  }
  row(
    'Pulumi under mocks',
    each(() => job('pulumi.js')),
    growth,
  );
  const tsc = [
    require.resolve('typescript/bin/tsc'),
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'node16',
    '--types',
    'node',
  ];
  row("Type checking a user's program", () => inputs.programs.map((program) => node(...tsc, program)), growth);

  if (!pattern.test('drift')) return;
  const cluster = createCluster();
  try {
    // No pod may be scheduled, since the images are not to be had.
    cluster.kubectl(['cordon', '--selector=kubernetes.io/os']);
    cluster.kubectl(['create', 'namespace', 'kuadrant-system']);
    for (const { file } of sizes) {
      cluster.kubectl(
        ['apply', '--server-side', '-f', '-'],
        JSON.stringify({ apiVersion: 'v1', kind: 'List', items: loadManifests(file) }),
      );
    }
    row(
      'drift',
      each(({ file }) => cli('drift', file, '--kubeconfig', cluster.kubeconfig)),
      growth,
    );
  } finally {
    cluster.destroy();
  }
}

try {
  console.log(`Node ${process.version}, ${availableParallelism()} cores, medians of ${runs} runs`);
  besidePeers();
  bySize();
} finally {
  rmSync(scratch, { recursive: true });
}
