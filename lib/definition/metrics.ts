import { withSyncOptions } from '../manifests/gitops';
import { makeObject, withMetadata, type KubeObject, type Metadata } from '../manifests/object';
import { makeBinding, makeRole } from '../rbac/roles';
import type { ReadSettings } from '../settings/read';
import type { TextMap } from '../values/json';
import type { Place } from '../values/problem';
import type { Feature } from './feature';
import { clusterName, metadataFor, type Part } from './part';
import { makeService } from './services';

const REVIEWS = [
  { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
];

/** The monitor that the settings ask for, of the Services with `labels`. */
export function makeServiceMonitor(
  metadata: Metadata,
  matchLabels: TextMap,
  { authenticated, ...target }: { port: string; path: string; authenticated: boolean },
  { serviceMonitor }: ReadSettings,
  place: Place,
): KubeObject[] {
  if (!serviceMonitor) return [];
  const { labels, endpoint } = serviceMonitor === true ? { labels: {}, endpoint: {} } : serviceMonitor;
  if (authenticated && !(endpoint?.authorization && endpoint.tlsConfig)) {
    place
      .at('serviceMonitor', 'endpoint')
      .report(
        'needs `authorization` and `tlsConfig`, since these metrics are authenticated and every scrape would fail. Add both.',
      );
  }
  const spec = {
    selector: { matchLabels },
    endpoints: [{ ...target, scheme: authenticated ? 'https' : 'http', ...endpoint }],
  };
  const monitor = withMetadata(makeObject('monitoring.coreos.com/v1', 'ServiceMonitor', metadata, { spec }), labels);
  return [withSyncOptions(monitor, 'SkipDryRunOnMissingResource=true')];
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
  const monitors = makeServiceMonitor(
    metadataFor(part, part.names.metricsService),
    part.podSelector,
    { port: 'metrics', path, authenticated },
    part.site.settings,
    part.site.place,
  );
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
