import { connect } from 'operator-constructs/testing';

/** The cluster that this run created. */
export const cluster = connect(process.env.TEST_KUBECONFIG);

/** Writes a status as an operator would. `object` is `type/name`. */
export function patchStatus(object, namespace, status) {
  const patch = ['--subresource=status', '--type=merge', '-p', JSON.stringify({ status })];
  cluster.kubectl(['patch', object, '-n', namespace, ...patch]);
}
