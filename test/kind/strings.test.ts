import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiObject, App, Chart } from 'cdk8s';
import { defineCrd, writeManifests } from 'operator-constructs';
import { isCorruptedByCdk8s } from '../../lib/targets/cdk8s/strings';
import { awkwardStrings } from '../support/awkward-strings';
import { cluster } from '../support/kind';

// A custom resource takes any key, and keeps a number that should have been text.
const Text = defineCrd({ group: 'strings.example.com', kind: 'Text' });
const STRINGS = awkwardStrings(60);
const root = mkdtempSync(join(tmpdir(), 'strings-'));

// A block of text ends differently before another key than at the end of a file.
const POSITIONS = {
  value: (text) => ({ first: text, last: text }),
  key: (text) => ({ [text]: 'value' }),
};

const objectsWith = (specOf) =>
  STRINGS.map((text, index) => ({
    apiVersion: 'strings.example.com/v1',
    kind: 'Text',
    metadata: { name: `text-${index}`, namespace: 'default' },
    spec: specOf(text),
  }));

/** The strings that the server does not get as they were. Each has its own file, since kubectl skips one that it cannot parse. */
function lostFrom(dir, objects) {
  const { stdout } = cluster.tryKubectl(['create', '--dry-run=server', '--validate=false', '-o=json', '-f', dir]);
  const stored = JSON.parse(`[${stdout.replace(/^}\n(?={)/gm, '},')}]`);
  const specs = new Map(stored.map(({ metadata, spec }) => [metadata.name, JSON.stringify(spec)]));
  return STRINGS.filter((_, index) => specs.get(`text-${index}`) !== JSON.stringify(objects[index].spec));
}

function lostByCdk8s(position) {
  const [outdir, objects] = [join(root, `cdk8s-${position}`), objectsWith(POSITIONS[position])];
  const app = new App({ outdir });
  for (const object of objects) new ApiObject(new Chart(app, object.metadata.name), 'text', object);
  app.synth();
  return lostFrom(outdir, objects);
}

beforeAll(() => cluster.apply([Text]));

afterAll(() => {
  rmSync(root, { recursive: true });
  cluster.kubectl(['delete', 'crd', Text.metadata.name, '--wait=false']);
});

test.each(Object.keys(POSITIONS))(
  'every string that writeManifests writes as a %s reaches the server unchanged',
  (position) => {
    const [dir, objects] = [join(root, position), objectsWith(POSITIONS[position])];
    writeManifests(dir, Object.fromEntries(objects.map((object) => [object.metadata.name, [object]])));
    expect(lostFrom(dir, objects)).toEqual([]);
  },
);

test.each(Object.keys(POSITIONS))(
  "exactly the strings that cdk8s's writer corrupts as a %s are reported",
  (position) => {
    const lost = lostByCdk8s(position);
    expect(lost).toEqual(expect.arrayContaining(['0o17', '0X1F']));
    expect(STRINGS.filter((text) => isCorruptedByCdk8s(text, position === 'key'))).toEqual(lost);
  },
);
