import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Testing } from 'cdk8s';
import * as cdk8s from 'operator-constructs/cdk8s';
import * as pulumi from 'operator-constructs/pulumi';
import { examples } from '../../examples/all';
import { isInstall } from '../../lib/install/install';
import { byId, deploy, valueOf } from '../pulumi/mocks';

const quiet = { onWarning() {} };

// A registration that fails never ends, so a fault would otherwise take minutes to show.
jest.setTimeout(30_000);

test.each(Object.entries(examples))('%s has the same objects under Pulumi as under cdk8s', async (_name, example) => {
  const items = [example].flat();
  const declare = (make) => {
    items.filter(isInstall).forEach((install, index) => make('Operator', `operator-${index}`, install));
    make(
      'Resources',
      'objects',
      items.filter((item) => !isInstall(item)),
    );
  };
  const chart = Testing.chart();
  declare((type, name, given) => new cdk8s[type](chart, name, given, quiet));
  const { objects, resources } = await deploy(() =>
    declare((type, name, given) => new pulumi[type](name, given, quiet)),
  );

  expect(objects).toHaveLength(chart.toJson().length);
  expect(byId(objects)).toEqual(byId(chart.toJson()));
  for (const { type, object } of resources) {
    expect(type).toBe(`kubernetes:${object.apiVersion.replace(/^v1$/, 'core/v1')}:${object.kind}`);
  }
});

test('Pulumi.yaml points at a program that installs the sample operator, and a Greeter after it', async () => {
  const root = join(__dirname, '../..');
  const [, main] = /^main: (.*)$/m.exec(readFileSync(join(root, 'Pulumi.yaml'), 'utf8'));
  const config = { 'project:namespace': 'ops' };
  const { result, find, waitsFor } = await deploy(() => require(join(root, main)), { config });
  expect(await valueOf(result.namespace)).toBe('ops');
  expect(waitsFor(find('Greeter'), find('Deployment', 'sample', 'ops'))).toBe(true);
});

test.each([
  ['operator-constructs/pulumi', ['cdk8s', 'constructs', 'cdk8s-plus-27']],
  ['operator-constructs/cdk8s', ['@pulumi/pulumi', '@pulumi/kubernetes', '@pulumi/kubernetes/utilities']],
  ['operator-constructs', ['@pulumi/pulumi', '@pulumi/kubernetes', '@pulumi/kubernetes/utilities', 'cdk8s']],
])('%s loads none of %j', (entry, others) => {
  const loaded = [];
  jest.isolateModules(() => {
    for (const name of others) jest.doMock(name, () => loaded.push(name));
    require(entry);
    for (const name of others) jest.dontMock(name);
  });
  expect(loaded).toEqual([]);
});
