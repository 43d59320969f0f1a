import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A whole process to time. */
export interface Job {
  readonly command: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** Exit statuses besides 0 that mean it did its work, such as a checker's for findings. */
  readonly alsoFine?: readonly number[];
}

export interface Figure {
  readonly ms: number;
  readonly megabytes: number;
}

const median = (values: number[]) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

export function runOnce({ command, env, alsoFine }: Job, scratch: string): Figure {
  const report = join(scratch, 'time');
  const started = performance.now();
  const { status, stderr, error } = spawnSync('time', ['-f', '%M', '-o', report, ...command], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const ms = performance.now() - started;
  if (error) throw new Error('The benchmark needs GNU time on PATH, for peak memory.', { cause: error });
  if (status !== 0 && !alsoFine?.includes(status ?? -1))
    throw new Error(`${command.join(' ')} failed:\n${stderr.slice(-2000)}`);
  return { ms, megabytes: Number(readFileSync(report, 'utf8').trim().split('\n').at(-1)) / 1024 };
}

/** The medians of each job. After one warm-up the jobs take turns, so that a slow spell hits them alike. */
export function measure(jobs: readonly Job[], runs: number, scratch: string): Figure[] {
  const rounds = Array.from({ length: runs + 1 }, () => jobs.map((job) => runOnce(job, scratch))).slice(1);
  return jobs.map((_, index) => {
    const own = rounds.flatMap((round) => round[index] ?? []);
    return { ms: median(own.map(({ ms }) => ms)), megabytes: median(own.map(({ megabytes }) => megabytes)) };
  });
}
