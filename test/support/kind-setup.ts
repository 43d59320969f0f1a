import { createCluster } from '../../lib/testing';

// One cluster serves all files of a run, one file after another.
export default function setup() {
  const cluster = createCluster();
  process.env.TEST_KUBECONFIG = cluster.kubeconfig;
  Object.assign(globalThis, { testCluster: cluster });
}
