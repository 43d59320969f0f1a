import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../manifests/object';
import { unique } from '../values/json';
import { diagnostics } from './diagnostics';
import type { Kubectl } from './kubectl';

/** Options of everything that waits. */
export interface WaitOptions {
  /**
   * How long the whole call may wait.
   * @default 120
   */
  readonly timeoutSeconds?: number;
}

/** One call's deadline, and where to look if it fails. */
export interface Waiter {
  /** Polls until `pending` lists nothing. An error that it throws ends the wait. */
  until(what: string, pending: () => readonly string[] | Promise<readonly string[]>): Promise<void>;
  /** An error that ends in pods, events and logs. */
  failure(message: string): Error;
}

const POLL_MS = 400;

export const namespacesOf = (objects: readonly KubeObject[]): string[] =>
  unique(objects.flatMap(({ metadata }) => metadata.namespace ?? []));

export function waiterFor(
  client: Kubectl,
  { timeoutSeconds = 120 }: WaitOptions,
  namespaces?: readonly string[],
): Waiter {
  if (!(timeoutSeconds >= 0)) throw new TypeError(`timeoutSeconds: got ${timeoutSeconds}. Pass a number, 0 or more.`);
  const deadline = performance.now() + timeoutSeconds * 1000;
  const failure = (message: string) => new Error(`${message}\n\n${diagnostics(client, namespaces)}`);
  return {
    failure,
    async until(what, pending) {
      for (let reasons = await pending(); reasons.length > 0; reasons = await pending()) {
        if (performance.now() >= deadline) {
          throw failure(`Gave up after ${timeoutSeconds} s of waiting for ${what}:\n  ${reasons.join('\n  ')}`);
        }
        await sleep(POLL_MS);
      }
    },
  };
}

export async function waitFor<T>(waiter: Waiter, what: string, probe: () => T | Promise<T>) {
  let value: T | undefined;
  await waiter.until(what, async () => {
    try {
      value = await probe();
      return value ? [] : [`the last answer was ${JSON.stringify(value)}`];
    } catch (error) {
      return [String(error)];
    }
  });
  return value as NonNullable<Exclude<T, false>>;
}
