import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { cli } from '../support/cli';
import { folderWith } from '../support/files';

const root = join(__dirname, '../..');
const DEFINITION = "defineOperator({ name: 'widgets', image: 'example.com/widgets:1.0.0' })";
const REQUIRE = "const { defineOperator } = require('operator-constructs');";
const IMPORT = "import { defineOperator } from 'operator-constructs';";
const TYPED = `${IMPORT}\nimport type { Settings } from 'operator-constructs';\nconst operator = ${DEFINITION};`;

const dir = folderWith({
  'package.json': '{}',
  'plain.js': `${REQUIRE}\nmodule.exports = ${DEFINITION};`,
  'compiled.js': `${REQUIRE}\nexports.default = ${DEFINITION};`,
  'module.mjs': `${IMPORT}\nawait null;\nexport default ${DEFINITION};`,
  'install.js': `${REQUIRE}\nmodule.exports = ${DEFINITION}();`,
  'named.js': `${REQUIRE}\nexports.widgets = ${DEFINITION};`,
  'throws.js': "throw new Error('no luck');",
  'untooled.ts': `${TYPED}\nexport default operator;`,
  'typed/operator.ts': `${TYPED}\nexport default (settings: Settings) => operator(settings);`,
  'typed/esm/package.json': '{ "type": "module" }',
  'typed/esm/tsconfig.json': '{ "compilerOptions": { "module": "nodenext", "verbatimModuleSyntax": true } }',
  'typed/esm/own.ts': `${TYPED}\nexport { operator };`,
  'typed/esm/operator.ts': "import { operator } from './own.js';\nexport default operator;",
});
const installed = join(dir, 'node_modules/operator-constructs');

beforeAll(() => {
  const entryPoints = { index: join(root, 'lib/index.ts'), main: join(root, 'lib/cli/main.ts') };
  buildSync({ entryPoints, outdir: installed, bundle: true, platform: 'node' });
  mkdirSync(join(dir, 'typed/node_modules'));
  for (const name of ['ts-node', 'typescript'])
    symlinkSync(join(root, 'node_modules', name), join(dir, 'typed/node_modules', name));
});

const run = (...args) =>
  spawnSync(process.execPath, [join(installed, 'main.js'), 'export', ...args], { cwd: dir, encoding: 'utf8', env: {} });

test.each(['plain.js', 'compiled', 'module.mjs', 'typed/operator.ts', 'typed/esm/operator.ts'])(
  'it loads %s',
  (module) => {
    const out = folderWith();
    expect(run('kustomize', module, '--out', out)).toMatchObject({ status: 0, stderr: '' });
    expect(existsSync(join(out, 'deployment-widgets.yaml'))).toBe(true);
  },
);

test('it says what a chart leaves out, and --check fails only while the chart is stale', () => {
  const out = join(folderWith(), 'chart');
  const check = () => run('helm', 'plain.js', '--out', out, '--check');
  expect(check().status).toBe(1);
  expect(existsSync(out)).toBe(false);
  expect(run('helm', 'plain.js', '--out', out)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Namespace'),
  });
  expect(check().status).toBe(0);
  appendFileSync(join(out, 'values.yaml'), 'more: 1\n');
  expect(check()).toMatchObject({ status: 1, stdout: expect.stringContaining('values.yaml: differs') });
});

test.each([
  ['missing.js', 'does not exist'],
  ['install.js', 'is an install already'],
  ['named.js', 'is no function'],
  ['throws.js', 'cannot load throws.js: no luck'],
  ...(process.features.typescript ? [] : [['untooled.ts', 'Install tsx or ts-node']]),
])('it cannot run with %s', (module, message) => {
  expect(run('helm', module, '--out', 'out')).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(dir, 'out'))).toBe(false);
});

test.each([
  [['helm'], 'name a format and one module'],
  [['hlem', 'a.js', '--out', 'out'], 'helm'],
  [['helm', 'a.js'], '--out is required'],
  [['kustomize', 'a.js', '--out', 'out', '--chart-version', '1.0.0'], 'are for helm'],
])('it refuses the arguments %j', async (args, message) => {
  expect(await cli('export', ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
