import { KubernetesObjectApi, makeInformer, type KubernetesObject } from '@kubernetes/client-node';
import { GREETER_LABEL, GROUP, PLURAL, VERSION } from '../api.js';
import { kubeConfig, messageOf } from './client.mjs';
import { options } from './options.mjs';
import { reconcile } from './reconcile.mjs';

const RETRY_MS = 1000;
const objects = KubernetesObjectApi.makeApiClient(kubeConfig);

const queued = new Set<string>();
let work = Promise.resolve();

// A Deployment has the name of its Greeter, so a change to either queues the same key. One runs at a time.
function enqueue(object: KubernetesObject) {
  const { name = '', namespace = '' } = object.metadata ?? {};
  const key = `${namespace}/${name}`;
  if (queued.has(key)) return;
  queued.add(key);
  work = work.then(async () => {
    queued.delete(key);
    await reconcile(name, namespace).catch((error) => {
      console.error(`${key}: ${messageOf(error)}`);
      setTimeout(() => enqueue(object), RETRY_MS);
    });
  });
}

function watch(apiVersion: string, kind: string, plural: string, namespace?: string, labelSelector?: string) {
  const path = `/apis/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
  const list = () =>
    objects.list(apiVersion, kind, namespace, undefined, undefined, undefined, undefined, labelSelector);
  const informer = makeInformer(kubeConfig, path, list, labelSelector);
  informer.on('change', enqueue);
  informer.on('error', (error) => {
    console.error(`watch of ${plural}: ${messageOf(error)}`);
    setTimeout(() => void informer.start(), RETRY_MS);
  });
  void informer.start();
}

export function startController(): void {
  for (const namespace of options.watchNamespaces.length > 0 ? options.watchNamespaces : [undefined]) {
    watch(`${GROUP}/${VERSION}`, 'Greeter', PLURAL, namespace);
    watch('apps/v1', 'Deployment', 'deployments', namespace, GREETER_LABEL);
  }
}
