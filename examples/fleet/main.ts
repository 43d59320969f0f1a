// Writes the fleet into a folder: `npx ts-node examples/fleet/main.ts DIR`. With `--stages`, for Flux.
import { parseArgs } from 'node:util';
import { writeManifests } from 'operator-constructs';
import { fleet } from './clusters';

const { values, positionals } = parseArgs({ options: { stages: { type: 'boolean' } }, allowPositionals: true });
console.log(writeManifests(positionals[0] ?? 'dist/fleet', fleet, values).join('\n'));
