import { defineCrd } from 'operator-constructs';

const group = 'cert-manager.io';

/** Stand-ins that let a cluster store cert-manager's kinds. They accept any spec, and nothing acts on it. */
export const certManagerCrds = [
  defineCrd({ group, kind: 'Certificate' }),
  defineCrd({ group, kind: 'Issuer' }),
  defineCrd({ group, kind: 'ClusterIssuer', scope: 'Cluster' }),
];
