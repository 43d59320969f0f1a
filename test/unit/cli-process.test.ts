import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { scratch } from '../support/cli';
import { base64, configMap, secret } from '../support/plain-manifests';

const { dir, write } = scratch();
const root = join(__dirname, '../..');
const main = join(dir, 'main.js');
const env = { NODE_PATH: join(root, 'node_modules'), PATH: join(dir, 'empty') };

const exec = (args, options?) =>
  spawnSync(process.execPath, [main, ...args], { encoding: 'utf8', ...options, env: { ...env, ...options?.env } });
const many = (count, value) => Array.from({ length: count }, (_, index) => configMap(`c-${index}`, 'ops', { value }));

beforeAll(() => {
  buildSync({
    entryPoints: [join(root, 'lib/cli/main.ts')],
    outfile: main,
    bundle: true,
    platform: 'node',
    packages: 'external',
  });
});

describe('as a process', () => {
  const big = ['diff', write('old.json', many(1500, 'a')), write('new.json', many(1500, 'b'))];

  test('it reads standard input, and does not colour a pipe', () => {
    const { status, stdout } = exec(['diff', write('one.json', many(1, 'a')), '-'], {
      input: JSON.stringify(many(1, 'b')[0]),
    });

    expect(status).toBe(0);
    expect(stdout).toContain('<stdin>:1');
    expect(stdout).not.toContain('\u001b');
  });

  test('empty standard input is no pass', () => {
    expect(exec(['check', '-'], { input: '' })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('standard input'),
    });
  });

  test('long output reaches a pipe whole', () => {
    expect(JSON.parse(exec([...big, '--format', 'json']).stdout)).toHaveLength(1500);
  });

  test('a reader that leaves early changes neither the status nor standard error', async () => {
    const child = spawn(process.execPath, [main, ...big], { env });
    let stderr = '';
    child.stderr.on('data', (text) => (stderr += text));
    child.stdout.destroy();

    expect([(await once(child, 'close'))[0], stderr]).toEqual([0, '']);
  });
});

describe('drift and kubectl', () => {
  const log = join(dir, 'calls');
  const kubeconfig = write('kubeconfig', '{}');

  // Stands in for a cluster that holds each object with no content, and refuses writes in the words of REFUSAL.
  write(
    'bin/kubectl',
    `#!${process.execPath}
const fs = require('node:fs');
const input = fs.readFileSync(0, 'utf8');
fs.appendFileSync(${JSON.stringify(log)}, [process.env.KUBECONFIG, ...process.argv.slice(2)].join(' ') + '\\n');
if (process.env.REFUSAL && process.argv[2] !== 'get') {
  console.error(process.env.REFUSAL, input);
  process.exitCode = 1;
} else console.log(JSON.stringify({ kind: 'List', items: input.split('\\n').map((line) => JSON.parse(line)) }));
`,
    { mode: 0o755 },
  );

  function drift(objects, flags = [], more = {}) {
    write('calls', '');
    const result = exec(['drift', write('in.json', objects), ...flags], {
      env: { PATH: join(dir, 'bin'), KUBECONFIG: kubeconfig, ...more },
    });
    return { ...result, calls: readFileSync(log, 'utf8').trim().split('\n') };
  }

  test('two calls serve any number of objects, and each is a read or a dry run in the given context', () => {
    const { status, calls } = drift(many(200, 'a'), ['--context', 'staging']);

    expect(status).toBe(1);
    expect(calls).toEqual([
      expect.stringMatching(`^${kubeconfig} get .*--context=staging`),
      expect.stringMatching(`^${kubeconfig} apply .*--dry-run=server.*--context=staging`),
    ]);
  });

  test.each([
    ['Error from server (Forbidden): admission webhook "gate.example.com" denied the request:', 'gate.example.com'],
    ['Unable to connect to the server: while sending', 'Unable to connect'],
  ])('a Secret that kubectl quotes is left out, and the cause is kept: %s', (REFUSAL, cause) => {
    const { status, stdout, stderr } = drift([secret('a', 'ops', { stringData: { pin: 'x7q' } })], [], { REFUSAL });

    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(cause);
    expect(stderr).not.toMatch(new RegExp(`x7q|${base64('x7q')}`));
  });

  test('a Secret that SOPS encrypted is not sent, and that is said', () => {
    const { status, stdout, calls } = drift([secret('a', 'ops', { data: { a: 'ENC[a]' }, sops: {} })]);

    expect([status, calls.length]).toEqual([0, 1]);
    expect(stdout).toContain('[drift-not-compared]');
  });

  test('without kubectl it exits 2 and says so', () => {
    expect(drift(many(1, 'a'), [], { PATH: env.PATH })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('kubectl is not on PATH'),
    });
  });
});
