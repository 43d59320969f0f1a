import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** Fills `outdir` with the image's build context: the Dockerfile, and each of the three programs as one file. */
export function bundle(outdir: string): void {
  const entryPoints = ['manager', 'greeter', 'preflight'].map((name) => join(__dirname, 'program', `${name}.mts`));
  buildSync({ entryPoints, outdir, bundle: true, platform: 'node', target: 'node20', logLevel: 'error' });
  copyFileSync(join(__dirname, 'Dockerfile'), join(outdir, 'Dockerfile'));
}

if (require.main === module) bundle('dist/sample-operator');
