// The Job: fails the install if the cluster holds Greeters in a version that this release cannot read.
import { ApiextensionsV1Api } from '@kubernetes/client-node';
import { GROUP, PLURAL, VERSION } from '../api.js';
import { kubeConfig } from './client.mjs';

async function main() {
  const crd = await kubeConfig
    .makeApiClient(ApiextensionsV1Api)
    .readCustomResourceDefinition({ name: `${PLURAL}.${GROUP}` });
  const unknown = crd.status?.storedVersions?.filter((version) => version !== VERSION) ?? [];
  if (unknown.length > 0) throw new Error(`Greeters are stored as ${unknown.join(', ')}. Migrate them to ${VERSION}.`);
  console.log(`all Greeters are stored as ${VERSION}`);
}

void main();
