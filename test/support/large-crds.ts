import { createHash } from 'node:crypto';
import { defineCrd } from 'operator-constructs';

/** CRDs of about 150 kB each, whose descriptions compress only by half. */
export const largeCrds = (count) =>
  Array.from({ length: count }, (_, index) => {
    const noise = (field) => createHash('shake256', { outputLength: 500 }).update(`${index} ${field}`).digest('hex');
    const fields = Array.from({ length: 150 }, (_, field) => [
      `field${field}`,
      { type: 'string', description: `{{ .Text }} ${noise(field)}` },
    ]);
    const spec = { type: 'object', properties: Object.fromEntries(fields) };
    return defineCrd({ group: 'large.example.com', kind: `Large${'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[index]}`, spec });
  });
