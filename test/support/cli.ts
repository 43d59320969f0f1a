import { run } from '../../lib/cli/run';

/** Runs a command line in this process. */
export async function cli(...args) {
  const result = { status: undefined, stdout: '', stderr: '' };
  const out = (text) => (result.stdout += text);
  const err = (text) => (result.stderr += text);
  result.status = await run(args, { out, err, colour: false });
  return result;
}
