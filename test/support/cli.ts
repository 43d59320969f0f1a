import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { run } from '../../lib/cli/run';

/** Runs a command line in this process. */
export async function cli(...args) {
  const result = { status: undefined, stdout: '', stderr: '' };
  const out = (text) => (result.stdout += text);
  const err = (text) => (result.stderr += text);
  result.status = await run(args, { out, err, colour: false });
  return result;
}

/** A folder that lasts for one test file. `write` takes text, or objects to write as a JSON stream. */
export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'cli-'));
  afterAll(() => rmSync(dir, { recursive: true }));
  const write = (name, content, options?) => {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === 'string' ? content : content.map((each) => JSON.stringify(each)).join('\n'),
      options,
    );
    return path;
  };
  return { dir, write };
}
