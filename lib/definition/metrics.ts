import { withSyncOptions } from '../manifests/gitops';
import { makeObject, type KubeObject } from '../manifests/object';
import { makeBinding, makeRole } from '../rbac/roles';
import type { Feature } from './feature';
import { clusterName, metadataFor, type Part } from './part';
import { makeService } from './services';

const REVIEWS = [
  { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
];

function serviceMonitor(part: Part, path: string, authenticated: boolean): KubeObject[] {
  const { settings, place } = part.site;
  if (!settings.serviceMonitor) return [];
  const { labels, endpoint } =
    settings.serviceMonitor === true ? { labels: {}, endpoint: {} } : settings.serviceMonitor;
  if (authenticated && !(endpoint?.authorization && endpoint.tlsConfig)) {
    place
      .at('serviceMonitor', 'endpoint')
      .report(
        'needs `authorization` and `tlsConfig`, since these metrics are authenticated and every scrape would fail. Add both.',
      );
  }
  const metadata = { ...metadataFor(part, part.names.metricsService), labels: { ...part.labels, ...labels } };
  const spec = {
    selector: { matchLabels: part.podSelector },
    endpoints: [{ port: 'metrics', path, scheme: authenticated ? 'https' : 'http', ...endpoint }],
  };
  return [
    withSyncOptions(
      makeObject('monitoring.coreos.com/v1', 'ServiceMonitor', metadata, { spec }),
      'SkipDryRunOnMissingResource=true',
    ),
  ];
}

function readerRole(part: Part, path: string): KubeObject[] {
  const name = clusterName(part.site, `${part.base}-metrics-reader`);
  const role = makeRole({ name, labels: part.labels }, [{ nonResourceURLs: [path], verbs: ['get'] }]);
  const readers = part.site.settings.metricsReaders?.map((reader) =>
    reader.kind === 'ServiceAccount'
      ? { namespace: part.site.namespace, ...reader }
      : { apiGroup: 'rbac.authorization.k8s.io', ...reader },
  );
  return readers?.length ? [role, makeBinding(name, role, readers)] : [role];
}

export function metricsFeature(part: Part): Feature {
  const port = part.listeners.metrics?.port;
  if (port === undefined) return {};
  const { path = '/metrics', authenticated = false } = part.definition.metrics ?? {};
  const monitors = serviceMonitor(part, path, authenticated);
  return {
    objects: [
      makeService(part, part.names.metricsService, [{ name: 'metrics', port, targetPort: 'metrics' }]),
      ...monitors,
      ...(authenticated ? readerRole(part, path) : []),
    ],
    rules: authenticated ? REVIEWS : [],
    prerequisites: monitors.map(() => ({
      name: 'the Prometheus operator',
      anyOf: [['servicemonitors.monitoring.coreos.com']],
    })),
  };
}
