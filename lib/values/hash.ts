import { canonical, mapStrings } from './json';
import { derive, isPending } from './late';

/** Ten hex digits that change whenever `value` does, whatever the order of its keys. Late if any part of it is. */
export function contentHash(value: unknown): string {
  const pending: string[] = [];
  mapStrings(value, (text) => isPending(text) && pending.push(text));
  return derive(pending, (...known) => {
    const whole = mapStrings(value, (text) => known[pending.indexOf(text)] ?? text);
    // Loaded here, since most installs have nothing to hash and it takes several milliseconds.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { createHash } = require('node:crypto') as typeof import('node:crypto');
    return createHash('sha256').update(canonical(whole)).digest('hex').slice(0, 10);
  });
}
