import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { writeManifests } from 'operator-constructs';
import widgets from '../examples/widgets/operator';

const UPSTREAM = join(__dirname, '../../shared/upstream');

const KUSTOMIZATION = `resources: [release.yaml]
labels: [{ pairs: { team: platform }, includeTemplates: true }]
commonAnnotations: { example.com/owner: platform }
`;

const userProgram = (operators: number) =>
  [
    "import { App, Chart } from 'cdk8s';",
    "import { defineOperator, kinds } from 'operator-constructs';",
    "import { Operator } from 'operator-constructs/cdk8s';",
    "import { openFeature } from 'operator-constructs/openfeature';",
    'const app = new App();',
    ...Array.from({ length: operators }, (_, n) => [
      `const own${n} = defineOperator({ name: 'o${n}', image: 'example.com/o:1', watches: [kinds.Pod] });`,
      `new Operator(new Chart(app, 'a${n}'), 'own', own${n}({ pod: { tolerations: [{ key: 'k${n}' }] } }));`,
      `new Operator(new Chart(app, 'b${n}'), 'flags', openFeature({ labels: { n: '${n}' } }));`,
    ]).flat(),
  ].join('\n');

/** Writes the benchmark's inputs into `dir`, and returns their paths. */
export function writeInputs(dir: string) {
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
    return join(dir, path);
  };
  const read = (path: string) => {
    const bytes = readFileSync(join(UPSTREAM, path));
    return (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString();
  };
  const release = (name: string, text: string) => {
    write(`${name}/kustomization.yaml`, KUSTOMIZATION);
    write(`${name}-next.yaml`, text.replaceAll('- watch\n', '- deletecollection\n'));
    return { file: write(`${name}/release.yaml`, text), next: join(dir, `${name}-next.yaml`) };
  };

  const kuadrant = `${read('kuadrant/crds.yaml')}\n---\n${read('kuadrant/install.yaml')}`;
  const renamed = (letter: string) =>
    kuadrant.replace(
      /kuadrant(?!-system)|authorino|limitador|dns-operator|developer-portal|manager-config/g,
      `${letter}$&`,
    );
  const [small = ''] = writeManifests(dir, { widgets: widgets({ certificate: { from: 'openshift' } }) });
  const corpus = readdirSync(join(UPSTREAM, 'corpus')).filter((name) => name.includes('.yaml'));
  return {
    corpus: corpus.map((name) => write(`corpus/${name.replace('.gz', '')}`, read(`corpus/${name}`))),
    prometheus: release('prometheus', read('corpus/prometheus-operator.yaml.gz')),
    small: release('small', readFileSync(small, 'utf8')),
    usual: release('kuadrant', kuadrant),
    tenfold: release('tenfold', [...'abcdefghij'].map(renamed).join('\n---\n')),
    programs: [1, 10, 100].map((count) => write(`program-${count}.ts`, userProgram(count))),
  };
}
