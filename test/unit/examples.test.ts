import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import { Operator } from 'operator-constructs/cdk8s';
import { examples } from '../../examples/all';
import { toYamlDocuments } from '../../lib/manifests/yaml-write';
import { contentHash } from '../../lib/values/hash';
import { warningsOf } from '../support/objects';

// A schema would bury the rest, and the conformance tests hold each one.
const brief = (object) =>
  object.kind === 'CustomResourceDefinition' ? { ...object, spec: contentHash(object.spec) } : object;

describe.each(Object.entries(examples))('%s', (_name, install) => {
  test('synthesizes these manifests', () => {
    const chart = Testing.chart();
    new Operator(chart, 'operator', install, { onWarning() {} });
    expect(toYamlDocuments(chart.toJson().map(brief))).toMatchSnapshot();
  });

  test('has no warning', () => {
    expect(warningsOf(install)).toEqual([]);
  });
});

test('the made-up operator and its settings take at most 25 lines', () => {
  const text = ['operator', 'install']
    .map((name) => readFileSync(join(__dirname, `../../examples/widgets/${name}.ts`), 'utf8'))
    .join('');
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(25);
});
