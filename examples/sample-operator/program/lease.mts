import { setTimeout as sleep } from 'node:timers/promises';
import { CoordinationV1Api, V1MicroTime } from '@kubernetes/client-node';
import { LEASE } from '../api.js';
import { kubeConfig, messageOf, unlessMissing } from './client.mjs';
import { options } from './options.mjs';

const leases = kubeConfig.makeApiClient(CoordinationV1Api);
const ref = { name: LEASE, namespace: options.namespace };
const SECONDS = 30;
let releasing = false;

// A write carries the version that was read, so of two replicas that both find the lease free, one is refused.
async function claim(): Promise<boolean> {
  const lease = await leases.readNamespacedLease(ref).catch(unlessMissing);
  const { holderIdentity, renewTime = 0 } = lease?.spec ?? {};
  const expired = new Date(renewTime).getTime() + SECONDS * 1000 < Date.now();
  if (releasing || (holderIdentity && holderIdentity !== options.pod && !expired)) return false;
  const spec = { holderIdentity: options.pod, leaseDurationSeconds: SECONDS, renewTime: new V1MicroTime() };
  if (lease) await leases.replaceNamespacedLease({ ...ref, body: { metadata: lease.metadata, spec } });
  else await leases.createNamespacedLease({ namespace: ref.namespace, body: { metadata: ref, spec } });
  return true;
}

/** Calls `onElected` once this replica leads. A leader that cannot renew exits before another may take over. */
export async function campaign(onElected: () => void): Promise<never> {
  let deadline: NodeJS.Timeout | undefined;
  for (; ; await sleep(2000)) {
    if (!(await claim().catch((error) => console.error(`lease: ${messageOf(error)}`)))) continue;
    if (deadline) deadline.refresh();
    else {
      deadline = setTimeout(() => process.exit(1), (SECONDS * 1000 * 2) / 3);
      console.log('elected leader');
      onElected();
    }
  }
}

/** Frees the lease, so that the next leader need not wait for it to expire. */
export async function resign(): Promise<void> {
  releasing = true;
  const lease = await leases.readNamespacedLease(ref);
  if (lease.spec?.holderIdentity !== options.pod) return;
  await leases.replaceNamespacedLease({ ...ref, body: { metadata: lease.metadata, spec: {} } });
}
