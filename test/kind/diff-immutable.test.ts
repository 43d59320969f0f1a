import { cluster } from '../support/kind';
import { NAMESPACE, PINNING_CRD, UPDATES } from '../support/updates';

const stream = (objects) => objects.map((each) => JSON.stringify(each)).join('\n');
const apply = (objects, ...flags) => cluster.tryKubectl(['apply', '-f', '-', ...flags], stream(objects));
const originals = UPDATES.map(({ before }) => before);

beforeAll(async () => {
  cluster.kubectl(['create', 'namespace', NAMESPACE]);
  cluster.kubectl(['apply', '-f', '-'], stream([PINNING_CRD]));
  await cluster.waitForCondition(PINNING_CRD, 'Established');
  await cluster.waitFor('the originals to be accepted', () => apply(originals).ok);
  await cluster.waitForCondition(
    originals.find(({ kind }) => kind === PINNING_CRD.kind),
    'Established',
  );
});

afterAll(() => cluster.kubectl(['delete', '--wait=false', '-f', '-'], stream([...originals, PINNING_CRD])));

test.each(UPDATES)('the server agrees with diff about $what', ({ after, refused }) => {
  const { stderr } = apply([after], '--dry-run=server');

  expect(stderr).toMatch(refused ? /is invalid/ : /^(Warning.*\n)*$/);
});
