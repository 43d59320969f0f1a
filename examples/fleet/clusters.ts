import type { Install, Settings } from 'operator-constructs';
import { configPolicy, configurationPolicy } from 'operator-constructs/config-policy';
import { openFeature } from 'operator-constructs/openfeature';

/** What a cluster's operators all get. */
function platform(cluster: string, own: Settings = {}): Settings {
  return { labels: { team: 'platform', cluster }, annotations: { 'example.com/owner': 'platform' }, ...own };
}

const noHostNetwork = configurationPolicy({
  name: 'no-host-network',
  namespaceSelector: { include: ['*'], exclude: ['kube-*'] },
  templates: [
    { complianceType: 'mustnothave', objectDefinition: { apiVersion: 'v1', kind: 'Pod', spec: { hostNetwork: true } } },
  ],
});

function production(settings: Settings): Install[] {
  return [
    openFeature({ ...settings, replicas: 2 }),
    configPolicy({ ...settings, namespace: 'policies', policies: [noHostNetwork] }),
  ];
}

/** The installs of each cluster, by its name. */
export const fleet: Readonly<Record<string, readonly Install[]>> = {
  staging: [openFeature(platform('staging'))],
  'prod-eu': production(
    platform('prod-eu', {
      imageRegistry: 'mirror.eu.example.com',
      imagePullSecrets: ['mirror'],
      pod: { nodeSelector: { pool: 'system' }, tolerations: [{ key: 'dedicated', value: 'system' }] },
    }),
  ),
  'prod-us': production(
    platform('prod-us', {
      platform: 'openshift',
      imageRegistry: 'mirror.us.example.com/proxy',
      imagePullSecrets: ['mirror'],
    }),
  ),
};
