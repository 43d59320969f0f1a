import { cluster } from '../support/kind';
import { EMPTYINGS, MAPS_CRD, NAMESPACE, PINNING_CRD, UPDATES } from '../support/updates';

const stream = (objects) => objects.map((each) => JSON.stringify(each)).join('\n');
const apply = (objects, ...flags) => cluster.tryKubectl(['apply', '-f', '-', ...flags], stream(objects));
const originals = UPDATES.map(({ before }) => before);

beforeAll(async () => {
  cluster.kubectl(['create', 'namespace', NAMESPACE]);
  cluster.kubectl(['apply', '-f', '-'], stream([PINNING_CRD, MAPS_CRD]));
  await cluster.waitForCondition(PINNING_CRD, 'Established');
  await cluster.waitForCondition(MAPS_CRD, 'Established');
  await cluster.waitFor('the originals to be accepted', () => apply(originals).ok);
  await cluster.waitForCondition(
    originals.find(({ kind }) => kind === PINNING_CRD.kind),
    'Established',
  );
});

afterAll(() => cluster.kubectl(['delete', '--wait=false', '-f', '-'], stream([...originals, PINNING_CRD, MAPS_CRD])));

test.each(UPDATES)('the server agrees with diff about $what', ({ after, refused }) => {
  const { stderr } = apply([after], '--dry-run=server');

  expect(stderr).toMatch(refused ? /is invalid/ : /^(Warning.*\n)*$/);
});

test.each(EMPTYINGS)('server-side apply agrees with diff about $what', async ({ before, after, refused }) => {
  await cluster.waitFor('the original to be accepted', () => apply([before], '--server-side').ok);

  const { stderr } = apply([after], '--server-side', '--dry-run=server');

  expect(stderr).toEqual(refused ? expect.stringContaining(`${refused} in body must be of type object`) : '');
  expect(apply([after], '--dry-run=server').ok).toBe(true);
});
