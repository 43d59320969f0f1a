import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadManifests, writeManifests } from 'operator-constructs';
import { fleet } from '../../examples/fleet/clusters';
import { parseManifests } from '../../lib/manifests/yaml-read';
import { folderWith } from '../support/files';
import { ofKind, rendered, templateOf, warningsOf } from '../support/objects';

test.each(Object.keys(fleet))("cluster %s renders without a warning, and its pods have the cluster's label", (name) => {
  expect(warningsOf(fleet[name])).toEqual([]);
  const labels = ofKind(rendered(fleet[name]), 'Deployment').map((each) => templateOf(each).metadata.labels.cluster);
  expect(new Set(labels)).toEqual(new Set([name]));
});

describe('the GitOps objects in the docs', () => {
  const page = readFileSync(join(__dirname, '../../docs/fleet.md'), 'utf8');
  const objects = [...page.matchAll(/^```yaml\n([^]*?)^```$/gm)].flatMap(([, text]) =>
    parseManifests(text, 'fleet.md'),
  );

  test("the Flux Kustomizations cover a cluster's stages, each waiting for the one before", () => {
    const repo = folderWith();
    writeManifests(join(repo, 'clusters'), fleet, { stages: true });
    const stages = ofKind(objects, 'Kustomization');
    expect(stages.flatMap(({ spec }) => loadManifests(join(repo, spec.path)))).toEqual(rendered(fleet['prod-eu']));
    const earlier = stages.slice(0, -1);
    expect(stages.slice(1).map(({ spec }) => spec.dependsOn)).toEqual(
      earlier.map(({ metadata: { name } }) => [{ name }]),
    );
    expect(earlier.map(({ spec }) => spec.wait)).toEqual([true, true]);
  });

  test('the Argo CD Application names a file whose stages are sync waves', () => {
    const repo = folderWith();
    writeManifests(join(repo, 'clusters'), fleet);
    const [{ spec }] = ofKind(objects, 'Application');
    const file = join(repo, spec.source.path, spec.source.directory.include);
    expect(existsSync(file)).toBe(true);
    const waves = loadManifests(file).map(
      ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? '0',
    );
    expect([...new Set(waves)]).toEqual(['-1', '0', '1']);
  });
});
