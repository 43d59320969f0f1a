import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { check, kinds } from 'operator-constructs';
import { assertCan, assertCannot } from 'operator-constructs/testing';
import sample, { greeter, Greeter } from '../../examples/sample-operator/operator';
import { toYamlDocuments } from '../../lib/manifests/yaml-write';
import { containerOf, get, rendered } from '../support/objects';

const objects = rendered([sample(), greeter('hello', 'default')]);

test('the sample and a Greeter render to the same text', () => {
  expect(toYamlDocuments(objects)).toMatchSnapshot();
});

test('the checks find no error and no warning in it', () => {
  expect(check(objects).filter(({ level }) => level !== 'info')).toEqual([]);
});

test('the Job may read its own CRD and nothing that the operator may', () => {
  assertCan(objects, 'sample-preflight', {
    verb: 'get',
    kind: kinds.CustomResourceDefinition,
    name: Greeter.metadata.name,
  });
  expect(get(objects, 'ClusterRole', 'sample-preflight').rules).toHaveLength(1);
  assertCannot(objects, 'sample-preflight', { verb: 'list', kind: Greeter });
});

test('the program knows every flag and webhook path that the definition can derive', () => {
  const folder = join(__dirname, '../../examples/sample-operator/program');
  const source = readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('');
  const full = rendered(
    sample({ labels: { a: 'b' }, annotations: { a: 'b' }, imagePullSecrets: ['a'], watchNamespaces: ['a'] }),
  );
  const flags = containerOf(get(full, 'Deployment')).args.map((arg) => /^--([-a-z]+)/.exec(arg)[1]);
  const paths = full.flatMap(({ webhooks = [] }) => webhooks.map(({ clientConfig }) => clientConfig.service.path));
  expect([flags.length, paths.length]).toEqual([11, 3]);
  expect(flags.filter((flag) => !new RegExp(`\\b${flag}'?: \\{ type:`).test(source))).toEqual([]);
  expect(paths.filter((path) => !source.includes(`'${path}'`))).toEqual([]);
});
