// Builds the package into build/: types file by file, and the code as one bundle, since Node takes longer to find and
// read hundreds of small files than a whole install takes. Each module in it still runs only when first imported, so an
// entry point loads no other's peers.
const { execFileSync } = require('node:child_process');
const { mkdirSync, rmSync, writeFileSync } = require('node:fs');
const { dirname, join, posix } = require('node:path');
const { buildSync } = require('esbuild');
const manifest = require('../package.json');

const root = join(__dirname, '..');
const out = join(root, 'build');
const nameOf = (path) => path.replace(/^(\.\/)?build\/|\.js$/g, '');
const entries = Object.values(manifest.exports).flatMap((entry) => (entry.default ? nameOf(entry.default) : []));
const command = nameOf(manifest.bin[manifest.name]);
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  tsconfigRaw: {},
};

rmSync(out, { recursive: true, force: true });
execFileSync(process.execPath, [require.resolve('typescript/bin/tsc'), '-p', 'tsconfig.build.json'], {
  cwd: root,
  stdio: 'inherit',
});

const loaders = [...entries, command].map((name) => `exports['${name}'] = () => require('./lib/${name}');`);
buildSync({
  ...common,
  stdin: { contents: loaders.join('\n'), resolveDir: root },
  outfile: join(out, 'bundle.js'),
  banner: { js: "'use strict';" },
});

function writeEntry(name, text, mode) {
  const load = `require('./${posix.relative(posix.dirname(name), 'bundle.js')}')['${name}']()`;
  mkdirSync(dirname(join(out, name)), { recursive: true });
  writeFileSync(join(out, `${name}.js`), text(load), { mode });
}

// `import` finds the names of a CommonJS module only where they are spelt out.
const { outputs } = buildSync({
  ...common,
  entryPoints: entries.map((name) => `lib/${name}.ts`),
  format: 'esm',
  outdir: 'build',
  write: false,
  metafile: true,
}).metafile;
for (const name of entries) {
  const lines = outputs[`build/${name}.js`].exports.map((each) => `exports.${each} = entry.${each};\n`);
  writeEntry(
    name,
    (load) =>
      `'use strict';\nconst entry = ${load};\nObject.defineProperty(exports, '__esModule', { value: true });\n${lines.join('')}`,
  );
}
writeEntry(command, (load) => `#!/usr/bin/env node\n${load};\n`, 0o755);
