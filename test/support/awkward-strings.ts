import fc from 'fast-check';

// prettier-ignore
const KNOWN = [
  // Words and signs that some YAML version gives a meaning.
  'on', 'off', 'yes', 'no', 'y', 'n', 'Y', 'true', 'False', 'null', 'Null', '~', '', '=', '<<', '-', '?', '*a', '&a', '!a',
  '%a', '@a', '`a', '|', '>', '#a', 'a #b', 'a: b', 'a:', '- a', '{a}', '[a]', '"a"', "it's", '\\n', '---', '...', '$(HOME)',
  // Numbers, times and near misses.
  '0777', '089', '0x1F', '0b101', '1e3', 'e3', '.', '1_000', '1.10', '12:30', '.inf', '-.Inf', '.nan', '+1', '-0', '128Mi',
  '1.2.3', '2024-01-02', '2024-01-02T03:04:05Z', '2024-01-02 03:04:05', '123456789012345678901234567890', '1e999',
  '0o777', '0o17', '+0o7', '0O17', '0X1F', '0B101', '0_x1', '1e1_0',
  // White space and control characters.
  ' ', ' a', 'a ', '\n', '\n\n', ' \n', '\t', 'a\tb', 'a\nb', 'a\nb\n', 'a\nb\n\n', '\na', ' a\nb', 'a\r\nb\r\n', 'a\n---\nb',
  '\ta\nb', '\n\ta', 'a\n\tb', 'a\u0000b', 'a\u001bb', 'a\u007fb', 'a\u0080b', 'a\u0085b', 'a\u00a0b', 'a\u2028b', 'a\u2029b',
  '\ufeffa', 'a\ufffeb', 'größe 日本語 🙂', 'word '.repeat(40), 'a\n \nb\n  ', `${'a'.repeat(40)}\n \nb\n  `,
];

const spelledWith = (letters, count) =>
  fc.sample(fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 5 }), {
    seed: 1,
    numRuns: count,
    unbiased: true,
  });

/** Text that YAML writers and kubectl's reader are known to disagree on, and `count` seeded relatives of each sort. */
export const awkwardStrings = (count) => [
  ...new Set([...KNOWN, ...spelledWith('0011_.-+eEoxXb', count), ...spelledWith('a \t\n', count)]),
];
