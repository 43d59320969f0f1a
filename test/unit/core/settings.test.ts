import fc from 'fast-check';
import { render } from 'operator-constructs';
import { mirrored } from '../../../lib/manifests/image';
import { merge } from '../../../lib/values/merge';
import { containerOf, envOf, errorOf, get, ofKind, rendered, templateOf, warningsOf } from '../../support/objects';
import { renderWidgets, Widget, widgets } from '../../support/widgets';

const components = {
  agent: { kind: 'DaemonSet', image: 'example.com/agent:1.0.0' },
  migrate: { kind: 'Job', image: 'example.com/migrate:1.0.0' },
};
const whole = { controllers: [{ reconciles: Widget }], webhooks: [{ validates: Widget }], components };
const cronJob = {
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name: 'backup' },
  spec: {
    schedule: '@daily',
    jobTemplate: {
      spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox:1.36' }] } } },
    },
  },
};
const workloads = (objects) => ['Deployment', 'DaemonSet', 'Job', 'CronJob'].flatMap((kind) => ofKind(objects, kind));
const operator = (settings, definition = {}) => get(renderWidgets(definition, settings), 'Deployment');

describe('namespace', () => {
  test('is created with no Pod Security label, or with the labels given', () => {
    expect(get(renderWidgets(), 'Namespace', 'widgets-system').metadata.labels).toBeUndefined();
    const objects = renderWidgets({}, { namespace: 'ops', labels: { a: '1' }, namespaceLabels: { a: '2', b: '3' } });
    expect(get(objects, 'Namespace', 'ops').metadata.labels).toEqual({ a: '2', b: '3' });
    expect(get(objects, 'ServiceAccount').metadata).toMatchObject({ namespace: 'ops', labels: { a: '1' } });
  });

  test.each([{ createNamespace: false }, { namespace: 'default' }, { namespace: 'kube-system' }])(
    'is left alone with %j',
    (settings) => {
      expect(ofKind(renderWidgets({}, settings), 'Namespace')).toEqual([]);
    },
  );

  test('labels for one that is not emitted are refused', () => {
    expect(errorOf(widgets()({ createNamespace: false, namespaceLabels: { a: 'b' } }))).toMatch(
      /namespaceLabels: would have no effect/,
    );
  });

  test('is shared by two installs, unless they disagree on it', () => {
    const pair = (a, b) => [
      widgets()({ namespace: 'ops', labels: a }),
      widgets({ name: 'gadgets', crds: [] })({ namespace: 'ops', labels: b }),
    ];
    expect(get(render(pair({ a: '1' }, { b: '2' })), 'Namespace').metadata.labels).toEqual({ a: '1', b: '2' });
    expect(errorOf(pair({ a: '1' }, { a: '2' }))).toMatch(
      /Namespace\/ops: comes from two installs that disagree on label "a"/,
    );
  });
});

describe('labels, annotations and pull secrets', () => {
  const common = { labels: { team: 'a' }, annotations: { note: 'x: y' }, imagePullSecrets: ['one', '', 'two', 'one'] };

  test('reach every object and every pod template', () => {
    const objects = renderWidgets(whole, { ...common, replicas: 2, extraObjects: [cronJob] });
    expect(workloads(objects)).toHaveLength(4);
    for (const { metadata } of [
      ...objects,
      ...workloads(objects).map(templateOf),
      get(objects, 'CronJob').spec.jobTemplate,
    ]) {
      expect(metadata).toMatchObject({ labels: common.labels, annotations: common.annotations });
    }
    for (const each of workloads(objects))
      expect(templateOf(each).spec.imagePullSecrets).toEqual([{ name: 'one' }, { name: 'two' }]);
  });

  test('for one component win over those for all, and reach its objects alone', () => {
    const objects = renderWidgets(whole, {
      ...common,
      components: { agent: { labels: { team: 'b' }, imagePullSecrets: ['three'] } },
    });
    const teamB = objects.filter(({ metadata }) => metadata.labels.team === 'b');
    expect(teamB.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual([
      'ServiceAccount/widgets-agent',
      'DaemonSet/widgets-agent',
    ]);
    expect(templateOf(get(objects, 'DaemonSet')).spec.imagePullSecrets.map(({ name }) => name)).toEqual([
      'one',
      'two',
      'three',
    ]);
  });

  test('empty and absent give the same output', () => {
    expect(renderWidgets(whole, { labels: {}, annotations: {}, imagePullSecrets: [] })).toStrictEqual(
      renderWidgets(whole),
    );
  });

  test('a label that contradicts a selector is an error, and one that agrees is not', () => {
    expect(errorOf(widgets()({ labels: { 'app.kubernetes.io/name': 'other' } }))).toMatch(
      /labels\["app.kubernetes.io\/name"\]: got "other", but the selector of Deployment\/widgets-system\/widgets needs "widgets"/,
    );
    expect(() => renderWidgets({}, { labels: { 'app.kubernetes.io/name': 'widgets' } })).not.toThrow();
  });

  test('any of them reach all pods and no selector, and nothing given is changed', () => {
    const map = (value) =>
      fc.dictionary(fc.constantFrom('a', 'b', 'x.io/c', 'constructor', 'toString'), value, { noNullPrototype: true });
    const settings = fc.record({
      labels: map(fc.constantFrom('', '1', 'on')),
      annotations: map(fc.string()),
      imagePullSecrets: fc.array(fc.constantFrom('a', 'b', 'c', '')),
    });
    const selectors = (objects) => objects.map(({ spec }) => spec?.selector);
    const property = (given) => {
      const before = JSON.stringify(given);
      const objects = renderWidgets(whole, given);
      expect(JSON.stringify(given)).toBe(before);
      expect(selectors(objects)).toEqual(selectors(renderWidgets(whole)));
      for (const { metadata, spec } of workloads(objects).map(templateOf)) {
        expect(Object.entries(metadata.labels)).toEqual(expect.arrayContaining(Object.entries(given.labels)));
        expect(Object.entries(metadata.annotations ?? {})).toEqual(Object.entries(given.annotations));
        expect(spec.imagePullSecrets?.map(({ name }) => name) ?? []).toEqual(
          [...new Set(given.imagePullSecrets)].filter(Boolean),
        );
      }
    };
    fc.assert(fc.property(settings, property), { seed: 5, numRuns: 50 });
  });
});

describe('images', () => {
  const digest = `sha256:${'b'.repeat(64)}`;

  test.each([
    ['ghcr.io/a/b:1', 'm.io/p/a/b:1'],
    [`localhost:5000/a@${digest}`, `m.io/p/a@${digest}`],
    ['a/b:1', 'm.io/p/a/b:1'],
    ['busybox:1.36', 'm.io/p/library/busybox:1.36'],
    ['docker.io/busybox', 'm.io/p/library/busybox'],
    ['m.io/p/a:1', 'm.io/p/a:1'],
  ])('the mirror turns %s into %s', (image, expected) => {
    expect([mirrored(image, 'm.io/p'), mirrored(image, 'm.io/p/')]).toEqual([expected, expected]);
  });

  test('the mirror reaches sidecars and extra objects', () => {
    const pod = { initContainers: [{ name: 'wait', image: 'quay.io/x/wait:1' }] };
    const objects = renderWidgets(whole, { imageRegistry: 'm.io', pod, extraObjects: [cronJob] });
    const images = workloads(objects).flatMap((each) => [...templateOf(each).spec.initContainers, containerOf(each)]);
    expect(images.map(({ image }) => image.split('/')[0])).toEqual(Array(8).fill('m.io'));
  });

  test.each([
    [{ operator: 'other.io/w:2' }, 'other.io/w:2'],
    [{ operator: { tag: '2' } }, 'example.com/widgets:2'],
    [{ 'example.com/widgets': { repository: 'other.io/w' } }, `other.io/w:1@${digest}`],
  ])('the override %j gives %s', (images, expected) => {
    expect(containerOf(operator({ images }, { image: `example.com/widgets:1@${digest}` })).image).toBe(expected);
  });
});

describe('the main container', () => {
  test('resources merge by key, and null removes a default', () => {
    expect(
      containerOf(operator({ resources: { requests: { cpu: 0.5 }, limits: { memory: null, cpu: 1 } } })).resources,
    ).toEqual({
      requests: { cpu: '0.5', memory: '64Mi' },
      limits: { cpu: '1' },
    });
  });

  test('variables merge by name, a source replaces a value, and null removes one', () => {
    const source = { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } };
    const settings = {
      env: { A: source, B: null, C: 'all' },
      components: { operator: { env: [{ name: 'C', value: 'one' }] } },
    };
    const deployment = operator(settings, { env: { A: '1', B: '2', D: '' } });
    expect(envOf(deployment)).toEqual({ A: source, C: 'one', D: '' });
    expect(containerOf(deployment).env[0]).not.toHaveProperty('value');
  });

  test("arguments follow the operator's own, since a flag may be one that repeats", () => {
    const { args } = containerOf(operator({ args: ['--exempt=b', '--v', '2'] }, { args: ['run', '--exempt=a'] }));
    expect(args).toEqual(['run', '--exempt=a', '--exempt=b', '--v', '2']);
  });

  test('a derived flag takes the place of the same flag in any form', () => {
    const definition = {
      args: ['-port', '1', 'run', '--port=2', '--leader-elect', 'now'],
      metrics: { flag: '--port' },
      leaderElection: {},
    };
    expect(containerOf(operator({}, definition)).args).toEqual(['--port=8080', 'run', '--leader-elect', 'now']);
  });
});

describe('the pod overlay', () => {
  test('reaches every pod, merges containers by name, and keeps an empty volume source', () => {
    const tolerations = [{ key: 'infra', operator: 'Exists' }];
    const pod = {
      tolerations,
      volumes: [{ name: 'tmp', emptyDir: {} }],
      containers: [{ name: 'manager', volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }] }],
    };
    const objects = renderWidgets(whole, { pod, extraObjects: [cronJob] });
    for (const each of workloads(objects)) {
      expect(templateOf(each).spec).toMatchObject({ tolerations, volumes: expect.arrayContaining(pod.volumes) });
      expect(templateOf(each).spec.containers).toHaveLength(1);
    }
    expect(containerOf(get(objects, 'Deployment')).volumeMounts).toHaveLength(2);
  });

  test('merging twice equals merging once', () => {
    const named = fc.uniqueArray(fc.record({ name: fc.constantFrom('a', 'b'), n: fc.nat(2) }), {
      selector: ({ name }) => name,
    });
    const { map } = fc.letrec((tie) => ({
      map: fc.dictionary(
        fc.constantFrom('x', 'env', '__proto__'),
        fc.oneof({ maxDepth: 2 }, fc.nat(2), fc.constant(null), named, tie('map')),
      ),
    }));
    const property = (base, over) =>
      expect(JSON.stringify(merge(merge(base, over), over))).toBe(JSON.stringify(merge(base, over)));
    fc.assert(fc.property(map, map, property), { seed: 6, numRuns: 300 });
    expect(Object.keys(Object.prototype)).toEqual([]);
  });
});

describe('platforms', () => {
  test('host network sets DNS, declares ports and rolls out without a spare node', () => {
    const objects = renderWidgets(whole, { hostNetwork: true });
    const deployment = get(objects, 'Deployment');
    expect(templateOf(deployment).spec).toMatchObject({ hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' });
    expect(containerOf(deployment).ports.map(({ hostPort }) => hostPort)).toEqual([9443, 8081]);
    expect(deployment.spec.strategy.rollingUpdate).toEqual({ maxSurge: 0, maxUnavailable: 1 });
    expect(templateOf(get(objects, 'Job')).spec.hostNetwork).toBeUndefined();
  });

  test('OpenShift loses fixed ids, and gets the constraint that host network needs', () => {
    const objects = renderWidgets(
      { pod: { securityContext: { runAsUser: 1000, fsGroup: 1000 } } },
      { platform: 'openshift', hostNetwork: true },
    );
    expect(Object.keys(templateOf(get(objects, 'Deployment')).spec.securityContext)).toEqual([
      'runAsNonRoot',
      'seccompProfile',
    ]);
    expect(get(objects, 'Role').rules[0]).toMatchObject({ resourceNames: ['hostnetwork-v2'], verbs: ['use'] });
  });

  test('GKE moves the webhook to the open port, or says that it cannot', () => {
    const movable = { ...whole, webhookServer: { flag: '--port' } };
    expect(containerOf(operator({ platform: 'gke' }, movable)).args).toEqual(['--port=10250']);
    expect(warningsOf(widgets(movable)({ platform: 'gke' }))).toEqual([]);
    expect(warningsOf(widgets(whole)({ platform: 'gke' })).map(({ rule }) => rule)).toEqual(['gke-webhook-port']);
  });

  test("GKE with host network stays off the kubelet's port", () => {
    expect(
      containerOf(operator({ platform: 'gke', hostNetwork: true }, { ...whole, webhookServer: { flag: '--port' } }))
        .args,
    ).toEqual(['--port=9443']);
  });

  test('AKS is told not to rewrite webhooks', () => {
    const { annotations } = get(renderWidgets(whole, { platform: 'aks' }), 'ValidatingWebhookConfiguration').metadata;
    expect(annotations['admissions.enforcer/disabled']).toBe('true');
  });
});

describe('accounts, CRDs and patches', () => {
  test("the user's account is bound and not created", () => {
    const objects = renderWidgets({ controllers: whole.controllers }, { serviceAccount: 'mine' });
    expect(ofKind(objects, 'ServiceAccount')).toEqual([]);
    expect(get(objects, 'ClusterRoleBinding').subjects[0].name).toBe('mine');
  });

  test('annotations can go on the account alone', () => {
    const objects = renderWidgets({}, { serviceAccountAnnotations: { role: 'arn' } });
    expect(objects.filter(({ metadata }) => metadata.annotations?.role).map(({ kind }) => kind)).toEqual([
      'ServiceAccount',
    ]);
  });

  test('CRDs can be left out or replaced', () => {
    expect(ofKind(renderWidgets(whole, { crds: 'existing' }), 'CustomResourceDefinition')).toEqual([]);
    const newer = merge(Widget, { spec: { names: { shortNames: ['wd'] } } });
    expect(get(renderWidgets(whole, { crds: [newer] }), 'CustomResourceDefinition').spec.names.shortNames).toEqual([
      'wd',
    ]);
  });

  test('patches merge, edit or remove', () => {
    const patches = [
      { kind: 'Deployment', merge: { spec: { minReadySeconds: 5, replicas: null } } },
      {
        kind: 'ServiceAccount',
        name: 'widgets',
        edit: (account) => ({ ...account, automountServiceAccountToken: false }),
      },
      { kind: 'Namespace', edit: () => null },
    ];
    const objects = renderWidgets({}, { patches });
    expect(Object.keys(get(objects, 'Deployment').spec)).toEqual(['selector', 'template', 'minReadySeconds']);
    expect(get(objects, 'ServiceAccount').automountServiceAccountToken).toBe(false);
    expect(ofKind(objects, 'Namespace')).toEqual([]);
  });

  test('a patch that takes away a derived right is stopped by the checks', () => {
    const edit = (role) => ({
      ...role,
      rules: role.rules.filter(({ resources }) => !resources.includes('widgets/status')),
    });
    expect(errorOf(widgets(whole)({ patches: [{ kind: 'ClusterRole', edit }] }))).toContain('widgets/status');
  });

  test('changing what was rendered, or what was passed in, changes no later render', () => {
    const settings = { labels: { a: '1' } };
    const install = widgets()(settings);
    const first = JSON.stringify(rendered(install));
    settings.labels.a = '2';
    get(rendered(install), 'CustomResourceDefinition').spec.versions.pop();
    expect(JSON.stringify(rendered(install))).toBe(first);
  });
});
