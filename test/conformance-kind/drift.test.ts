import { drift } from 'operator-constructs';
import { cluster } from '../support/kind';
import { brief, edited } from '../support/plain-manifests';
import { upstream } from '../support/upstream';

const stream = (objects) => objects.map((each) => JSON.stringify(each)).join('\n');
const isCrd = ({ kind }) => kind === 'CustomResourceDefinition';

// No operator runs here, so nothing may be sent to its webhooks or to its aggregated API.
const harmless = (objects) =>
  objects
    .filter(({ kind }) => kind !== 'APIService')
    .map((each) =>
      edited(each, ({ webhooks = [] }) =>
        webhooks.forEach((hook) => (hook.objectSelector = { matchLabels: { no: 'object' } })),
      ),
    );

test.each([
  ['spark-operator.yaml.gz', 'spark-operator', ['apply', '--server-side', '--field-manager=pipeline']],
  ['keda.yaml', 'keda', ['create', '--field-manager=helm']],
  ['flux-source-controller.yaml', 'source-system', ['apply']],
  ['strimzi.yaml', 'myproject', ['create']],
])('%s has no drift once installed, and exactly the drift that is planted', async (file, namespace, command) => {
  const objects = harmless(upstream(`corpus/${file}`));
  const options = { kubeconfig: cluster.kubeconfig, namespace };
  const placed = objects.map((each) => edited(each, ({ metadata }) => (metadata.namespace ??= namespace)));
  const shipped = objects.filter(({ kind }) => kind === 'Namespace').map(({ metadata }) => metadata.name);
  if (!shipped.includes(namespace)) cluster.tryKubectl(['create', 'namespace', namespace]);
  try {
    expect(new Set(drift(objects, options).map(({ rule }) => rule))).toEqual(new Set(['drift-missing']));
    cluster.kubectl([...command, '-f', '-'], stream(placed));
    for (const crd of objects.filter(isCrd)) await cluster.waitForCondition(crd, 'Established');
    expect(drift(objects, options)).toEqual([]);

    const { metadata } = placed.find(({ kind }) => kind === 'Deployment');
    cluster.kubectl(['set', 'image', `deployment/${metadata.name}`, '*=example.com/other:1', '-n', metadata.namespace]);
    expect(brief(drift(objects, options))).toEqual([
      `drift-changed Deployment/${metadata.namespace}/${metadata.name} spec.template.spec.containers[0].image`,
    ]);
  } finally {
    cluster.kubectl(['delete', '--ignore-not-found', '--wait=false', '-f', '-'], stream(placed));
    // Another test may install the same CRDs next.
    cluster.kubectl(['delete', '--ignore-not-found', '-f', '-'], stream(objects.filter(isCrd)));
  }
});
