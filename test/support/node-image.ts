import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTool } from '../../lib/testing/tools';

export const docker = (...args) => runTool('docker', args);

/** Calls `use` with an empty folder, which is gone afterwards. */
export function inTemporaryFolder(use) {
  const dir = mkdtempSync(join(tmpdir(), 'image-'));
  try {
    return use(dir);
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** An image with `node` on its path. On Linux it is made of the running Node, so that nothing needs to be pulled. */
export function nodeImage() {
  if (process.platform !== 'linux') return 'node:22-slim';
  const image = `example.com/local-node:${process.version}`;
  if (docker('images', '--quiet', image)) return image;
  inTemporaryFolder((dir) => {
    const copy = (from, to) => cpSync(from, join(dir, 'root', to), { dereference: true });
    const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' }).match(/\/\S+/g);
    for (const library of libraries) copy(library, library);
    copy(process.execPath, 'usr/local/bin/node');
    writeFileSync(join(dir, 'Dockerfile'), 'FROM scratch\nCOPY root /\nENV PATH=/usr/local/bin\n');
    docker('build', '--tag', image, dir);
  });
  return image;
}
