import { kinds } from 'operator-constructs';
import { containerOf, envOf, errorOf, get, ofKind, templateOf } from '../../support/objects';
import { renderWidgets, Widget, widgets } from '../../support/widgets';

const controllers = [{ reconciles: Widget }];
const migrate = { kind: 'Job', image: 'example.com/migrate:1.0.0' };

describe('the operator Deployment', () => {
  const deployment = get(renderWidgets(), 'Deployment', 'widgets');
  const { spec } = templateOf(deployment);

  test('mounts its API token and has both probes', () => {
    expect(spec).toMatchObject({ serviceAccountName: 'widgets', automountServiceAccountToken: true });
    expect(containerOf(deployment)).toMatchObject({
      ports: [{ name: 'health', containerPort: 8081 }],
      livenessProbe: { httpGet: { path: '/healthz', port: 'health' } },
      readinessProbe: { httpGet: { path: '/readyz', port: 'health' } },
    });
  });

  test('has small requests and a memory limit', () => {
    expect(containerOf(deployment).resources).toEqual({
      requests: { cpu: '10m', memory: '64Mi' },
      limits: { memory: '256Mi' },
    });
  });

  test('asks for no privilege and fixes no user id', () => {
    expect(spec.securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
    expect(containerOf(deployment).securityContext).toEqual({
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      readOnlyRootFilesystem: true,
    });
  });

  test('keeps its selector whatever the settings', () => {
    const changed = get(renderWidgets({}, { namespace: 'x', labels: { team: 'a' }, replicas: 3 }), 'Deployment');
    expect(changed.spec.selector).toEqual(deployment.spec.selector);
    expect(deployment.spec.selector.matchLabels).toEqual({
      'app.kubernetes.io/name': 'widgets',
      'app.kubernetes.io/component': 'operator',
    });
  });
});

describe('replicas', () => {
  test('one replica has no leader election, spread or budget', () => {
    const objects = renderWidgets({ controllers });
    expect(containerOf(get(objects, 'Deployment')).args).toBeUndefined();
    expect(templateOf(get(objects, 'Deployment')).spec.topologySpreadConstraints).toBeUndefined();
    expect([...ofKind(objects, 'PodDisruptionBudget'), ...ofKind(objects, 'Role')]).toEqual([]);
  });

  test('two replicas elect a leader, spread without blocking, and allow an eviction', () => {
    const objects = renderWidgets({ controllers }, { replicas: 2 });
    const deployment = get(objects, 'Deployment');
    expect(containerOf(deployment).args).toEqual(['--leader-elect']);
    expect(get(objects, 'Role').rules).toContainEqual({
      apiGroups: ['coordination.k8s.io'],
      resources: ['leases'],
      verbs: ['create', 'get', 'update'],
    });
    expect(templateOf(deployment).spec.topologySpreadConstraints[0]).toMatchObject({
      topologyKey: 'kubernetes.io/hostname',
      whenUnsatisfiable: 'ScheduleAnyway',
    });
    expect(get(objects, 'PodDisruptionBudget').spec).toMatchObject({
      maxUnavailable: 1,
      selector: deployment.spec.selector,
    });
  });

  test('a stated leader election is on with one replica too', () => {
    expect(envOf(get(renderWidgets({ leaderElection: { env: 'ELECT' } }), 'Deployment'))).toEqual({ ELECT: 'true' });
  });

  test('a second replica of controllers that cannot elect a leader is refused', () => {
    expect(errorOf(widgets({ controllers, leaderElection: false })({ replicas: 2 }))).toMatch(
      /replicas: got 2.*cannot elect/,
    );
  });

  test('beside an autoscaler, the field is left out and the operator is ready for several', () => {
    const autoscaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'widgets' },
      spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'widgets' }, maxReplicas: 3 },
    };
    const deployment = get(renderWidgets({ controllers }, { extraObjects: [autoscaler] }), 'Deployment');
    expect(deployment.spec).not.toHaveProperty('replicas');
    expect(containerOf(deployment).args).toContain('--leader-elect');
  });
});

describe('further components', () => {
  const components = {
    agent: { kind: 'DaemonSet', image: 'example.com/agent:1.0.0', watches: [kinds.Node] },
    migrate: { ...migrate, sharesAccount: true, reads: [kinds.ConfigMap] },
    ui: { image: 'example.com/ui:1.0.0' },
  };
  const objects = renderWidgets({ components });

  test('have their own account, or add their rights to the shared one', () => {
    expect(ofKind(objects, 'ServiceAccount').map(({ metadata }) => metadata.name)).toEqual([
      'widgets',
      'widgets-agent',
      'widgets-ui',
    ]);
    expect(templateOf(get(objects, 'Job')).spec.serviceAccountName).toBe('widgets');
    expect(get(objects, 'ClusterRole', 'widgets').rules[0].resources).toEqual(['configmaps']);
    expect(get(objects, 'ClusterRole', 'widgets-agent').rules[0].resources).toEqual(['nodes']);
  });

  test('get no token if they have no rights', () => {
    expect(templateOf(get(objects, 'Deployment', 'widgets-ui')).spec.automountServiceAccountToken).toBe(false);
  });
});

describe('names', () => {
  const jobName = (settings) => get(renderWidgets({ components: { migrate } }, settings), 'Job').metadata.name;

  test("a Job's name changes exactly when its final template does", () => {
    const patch = (merge) => ({ patches: [{ kind: 'Job', merge }] });
    expect(jobName({})).toMatch(/^widgets-migrate-[0-9a-f]{10}$/);
    expect(jobName({ replicas: 2 })).toBe(jobName({}));
    expect(jobName(patch({ spec: { backoffLimit: 1 } }))).toBe(jobName({}));
    expect(jobName({ labels: { a: 'b' } })).not.toBe(jobName({}));
    expect(jobName(patch({ spec: { template: { spec: { priorityClassName: 'high' } } } }))).not.toBe(jobName({}));
  });

  test('names and the selector can be pinned to take over an install', () => {
    const settings = {
      names: { workload: 'old', account: 'old-sa', clusterRole: 'old:role' },
      selector: { app: 'old' },
    };
    const objects = renderWidgets({ controllers, metrics: {} }, settings);
    expect(get(objects, 'Deployment', 'old').spec.selector).toEqual({ matchLabels: { app: 'old' } });
    expect(get(objects, 'Service').spec.selector).toEqual({ app: 'old' });
    expect(get(objects, 'ClusterRoleBinding')).toMatchObject({
      roleRef: { name: 'old:role' },
      subjects: [{ name: 'old-sa' }],
    });
  });

  test('the longest name still gives valid, distinct Service and Job names', () => {
    const objects = renderWidgets({
      name: 'w'.repeat(63),
      metrics: {},
      webhooks: [{ validates: Widget }],
      components: { migrate },
    });
    const names = [...ofKind(objects, 'Service'), get(objects, 'Job'), get(objects, 'Namespace')].map(
      ({ metadata }) => metadata.name,
    );
    expect(names.filter((name) => name.length > 63)).toEqual([]);
    expect(new Set(names).size).toBe(4);
  });
});

describe('metrics', () => {
  const metrics = { flag: '--metrics-bind-address', prefix: ':' };

  test('the flag, container, Service and policy follow one port setting', () => {
    const from = [{ namespaceSelector: { matchLabels: { name: 'monitoring' } } }];
    const settings = { ports: { metrics: 9090 }, networkPolicy: { metricsFrom: from } };
    const objects = renderWidgets({ metrics, webhooks: [{ validates: Widget }] }, settings);
    expect(containerOf(get(objects, 'Deployment')).args).toEqual(['--metrics-bind-address=:9090']);
    expect(containerOf(get(objects, 'Deployment')).ports).toContainEqual({ name: 'metrics', containerPort: 9090 });
    expect(get(objects, 'Service', 'widgets-metrics').spec.ports).toEqual([
      { name: 'metrics', port: 9090, targetPort: 'metrics' },
    ]);
    expect(get(objects, 'NetworkPolicy').spec.ingress).toEqual([
      { ports: [{ protocol: 'TCP', port: 9443 }] },
      { from, ports: [{ protocol: 'TCP', port: 9090 }] },
    ]);
  });

  test("a ServiceMonitor is opt-in, selects the Service and takes Prometheus's label", () => {
    expect(ofKind(renderWidgets({ metrics }), 'ServiceMonitor')).toEqual([]);
    const objects = renderWidgets(
      { metrics },
      { serviceMonitor: { labels: { release: 'prom' }, endpoint: { interval: '30s' } } },
    );
    const monitor = get(objects, 'ServiceMonitor');
    expect(monitor.metadata.labels.release).toBe('prom');
    expect(get(objects, 'Service').metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
    expect(monitor.spec.endpoints).toEqual([{ port: 'metrics', path: '/metrics', scheme: 'http', interval: '30s' }]);
  });

  test('a monitor of authenticated metrics needs credentials', () => {
    expect(errorOf(widgets({ metrics: { authenticated: true } })({ serviceMonitor: true }))).toMatch(
      /serviceMonitor.endpoint: needs `authorization`/,
    );
  });
});
