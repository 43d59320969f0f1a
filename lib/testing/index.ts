export { connect, createCluster, type Cluster, type KubectlResult } from './cluster';
