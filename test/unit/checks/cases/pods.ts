import { autoscaler, certifiedByJob, object, rule, workload } from '../release';

const inContainer = (fields) => (r) => Object.assign(r.container, fields);
const inPod = (fields) => (r) => Object.assign(r.pod, fields);
const reading =
  (valueFrom, edit = (_r) => {}) =>
  (r) => {
    r.container.env.push({ name: 'FROM', valueFrom });
    edit(r);
  };
const token = { secretKeyRef: { name: 'token', key: 'a' } };
const enforcing = (level, edit) => (r) => {
  r.namespace.metadata.labels = { 'pod-security.kubernetes.io/enforce': level };
  edit(r);
};
const noSeccomp = (r) => delete r.pod.securityContext.seccompProfile;
const besideOnNode =
  (kind, containerPort, fields = {}) =>
  (r) => {
    Object.assign(r.pod, { hostNetwork: true, nodeSelector: { 'kubernetes.io/os': 'linux' } });
    const other = Object.assign(
      r.addPods('agent', kind),
      { hostNetwork: true, nodeSelector: r.pod.nodeSelector },
      fields,
    );
    other.containers[0].ports = [{ containerPort }];
  };
const sidecar = (hostNetwork) => (r) => {
  r.pod.hostNetwork = hostNetwork;
  r.pod.containers.push({ name: 'proxy', image: 'proxy', ports: [{ containerPort: 8081 }] });
};
const mirror = [{ name: 'mirror' }];
const fixedId =
  (edit = (_r) => {}) =>
  (r) => {
    r.pod.securityContext.runAsUser = 10000;
    edit(r);
  };
const labelAll = (r) => r.objects.forEach(({ metadata }) => (metadata.labels = { team: 'a' }));
const blankSecret = (name) => (r) => {
  certifiedByJob()(r);
  r.add(object('v1', 'Secret', name));
};

export default {
  'pod-invalid': {
    refused: {
      'no image': inContainer({ image: undefined }),
      'no containers': inPod({ containers: [] }),
      'a mount without a volume': (r) => r.pod.volumes.pop(),
      'a request above the limit': inContainer({
        resources: { requests: { memory: '1Gi' }, limits: { memory: '1000Mi' } },
      }),
      'a value beside valueFrom': (r) => (r.container.env[0].valueFrom = token),
      'a probe that does nothing': inContainer({ livenessProbe: { periodSeconds: 5 } }),
      'a volume with two sources': (r) => (r.pod.volumes[0].emptyDir = {}),
      'a Job that restarts always': (r) => delete r.addPods('once', 'Job').restartPolicy,
      'an init container with the same name': inPod({ initContainers: [{ name: 'main', image: 'a' }] }),
      'privilege without escalation': (r) => (r.container.securityContext.privileged = true),
      'a toleration of any value that names one': inPod({
        tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }],
      }),
      'a toleration without a key': inPod({ tolerations: [{ effect: 'NoSchedule' }] }),
      'a time limit on a toleration that never evicts': inPod({ tolerations: [{ key: 'a', tolerationSeconds: 5 }] }),
    },
    error: {
      'an image with no tag after its colon': inContainer({ image: 'example.com/gears:' }),
      'root under runAsNonRoot': (r) => (r.container.securityContext.runAsUser = 0),
    },
    accepted: {
      'a request that equals the limit': inContainer({ resources: { requests: { cpu: '1000m' }, limits: { cpu: 1 } } }),
      "a mount of a StatefulSet's claim": (r) => {
        const set = workload('store', 'StatefulSet');
        const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
        set.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
        set.spec.template.spec.containers[0].volumeMounts = [{ name: 'data', mountPath: '/data' }];
        r.add(set);
      },
      'tolerations of everything, of a key and for a time': inPod({
        tolerations: [
          { operator: 'Exists', value: '' },
          { key: 'a' },
          { key: 'b', effect: 'NoExecute', tolerationSeconds: 5 },
        ],
      }),
    },
  },
  'rollout-invalid': {
    refused: {
      'no surge and none unavailable': (r) =>
        (r.deployment.spec.strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } }),
      'limits under Recreate': (r) =>
        (r.deployment.spec.strategy = { type: 'Recreate', rollingUpdate: { maxSurge: 1 } }),
    },
    accepted: { 'no surge': (r) => (r.deployment.spec.strategy = { rollingUpdate: { maxSurge: 0 } }) },
  },
  'probe-port-missing': {
    error: { 'a name that the container lacks': (r) => r.container.ports.pop() },
    silent: { 'a number that is not declared': inContainer({ readinessProbe: { httpGet: { port: 1234 } } }) },
  },
  'config-map-missing': {
    error: {
      'a volume': (r) => r.remove(r.settings),
      envFrom: inContainer({ envFrom: [{ configMapRef: { name: 'gone' } }] }),
      'one that only the waiting pod could create': (r) => {
        r.remove(r.settings);
        r.role.rules.push(rule('', 'configmaps', 'create'));
      },
    },
    warning: {
      'one that another pod could create': (r) => {
        r.remove(r.settings);
        r.role.rules.push(rule('', 'configmaps', 'create'));
        r.addPods('helper');
      },
    },
    silent: {
      'an optional one': inContainer({ envFrom: [{ configMapRef: { name: 'gone', optional: true } }] }),
      "the cluster's CA": (r) => (r.pod.volumes[1].configMap.name = 'kube-root-ca.crt'),
    },
  },
  'secret-missing': {
    error: {
      "the webhook's certificate": (r) => r.remove(r.certificate),
      'a Job that makes another Secret': certifiedByJob('--secret-name=other'),
      'an empty Secret of nearly that name': blankSecret('gear-tls'),
    },
    warning: {
      credentials: reading(token),
      'an empty Secret of another name': blankSecret('other'),
    },
    silent: {
      'one that a Job may create': reading(token, (r) => {
        r.role.rules.push(rule('', 'secrets', 'create'));
        r.addPods('maker', 'Job');
      }),
      'one from an ExternalSecret': reading(token, (r) =>
        r.add(object('external-secrets.io/v1', 'ExternalSecret', 'token', { spec: {} })),
      ),
      'a Job that makes this Secret': certifiedByJob('--secret-name=gears-tls'),
      'an empty Secret that has its own use': (r) => {
        blankSecret('other')(r);
        r.container.args.push('--store=other');
      },
    },
  },
  'config-key-missing': {
    error: { 'a key that the ConfigMap lacks': reading({ configMapKeyRef: { name: 'gears', key: 'levle' } }) },
    silent: {
      'a key that it has': reading({ configMapKeyRef: { name: 'gears', key: 'level' } }),
      'an empty Secret that is filled later': reading(token, (r) => r.add(object('v1', 'Secret', 'token'))),
    },
  },
  'variable-undefined': {
    warning: { 'in a flag': inContainer({ args: ['--namespace=$(POD_NAMESPACE)'] }) },
    silent: {
      'defined, escaped, or in a script': inContainer({
        args: ['--level=$(LEVEL)', '--text=$$(OTHER)', 'echo $(DATE)'],
      }),
    },
  },
  'priority-class-missing': {
    warning: { 'a class that is not here': inPod({ priorityClassName: 'high' }) },
    silent: { 'a built-in class': inPod({ priorityClassName: 'system-cluster-critical' }) },
  },
  'autoscaler-target-missing': {
    warning: { 'a misspelt target': (r) => r.add(autoscaler('gear')) },
    silent: { 'its Deployment': (r) => r.add(autoscaler()) },
  },
  'pull-secrets-differ': {
    warning: { 'a Job without them': (r) => r.addPods('once', 'Job') && (r.pod.imagePullSecrets = mirror) },
    silent: {
      'a Job that gets them from its account': (r) =>
        r.addPods('once', 'Job') && (r.pod.imagePullSecrets = r.account.imagePullSecrets = mirror),
      'another release in another namespace': (r) =>
        r.addPods('other', 'Job', ({ metadata }) => (metadata.namespace = 'other')) &&
        (r.pod.imagePullSecrets = mirror),
    },
  },
  'pull-secrets-shadowed': {
    warning: {
      'a blank entry': inPod({ imagePullSecrets: [{ name: '' }] }),
      "a list that hides the account's": (r) =>
        ([r.account.imagePullSecrets, r.pod.imagePullSecrets] = [mirror, [{ name: 'vendor' }]]),
    },
    silent: { 'an empty list': (r) => ([r.account.imagePullSecrets, r.pod.imagePullSecrets] = [mirror, []]) },
  },
  'port-clash': {
    error: {
      "two containers on the node's network": sidecar(true),
      'a DaemonSet on every node': besideOnNode('DaemonSet', 8081),
    },
    warning: { 'two Deployments': besideOnNode('Deployment', 8081), 'two containers of one pod': sidecar(false) },
    silent: {
      'different ports': besideOnNode('DaemonSet', 8082),
      'different nodes': besideOnNode('DaemonSet', 8081, { nodeSelector: { 'kubernetes.io/os': 'windows' } }),
      "pods off the node's network": besideOnNode('DaemonSet', 8081, { hostNetwork: false }),
    },
  },
  'pod-security': {
    error: {
      'a namespace that enforces it': enforcing('restricted', noSeccomp),
      "the node's network under baseline": enforcing('baseline', inPod({ hostNetwork: true })),
    },
    warning: {
      'no seccomp profile': noSeccomp,
      'no runAsNonRoot': (r) => delete r.pod.securityContext.runAsNonRoot,
      'an init container with no settings': inPod({ initContainers: [{ name: 'init', image: 'a' }] }),
      'an added capability': (r) => (r.container.securityContext.capabilities.add = ['CHOWN']),
      'a hostPath': (r) => r.pod.volumes.push({ name: 'host', hostPath: { path: '/' } }),
      'an NFS volume': (r) => r.pod.volumes.push({ name: 'nfs', nfs: { server: 'a', path: '/' } }),
      'an unsafe sysctl': (r) => (r.pod.securityContext.sysctls = [{ name: 'net.core.somaxconn', value: '1' }]),
    },
    accepted: {
      'settings on the container': (r) => {
        Object.assign(r.container.securityContext, r.pod.securityContext);
        delete r.pod.securityContext;
      },
      'a low port': (r) => (r.container.securityContext.capabilities.add = ['NET_BIND_SERVICE']),
    },
    silent: { 'a namespace that allows it': enforcing('baseline', noSeccomp) },
  },
  'fixed-user-id': {
    warning: { 'a release for OpenShift': fixedId((r) => r.add(object('route.openshift.io/v1', 'Route', 'gears'))) },
    info: { 'any other release': fixedId() },
    silent: {
      'a right to a constraint': fixedId((r) =>
        r.role.rules.push(
          rule('security.openshift.io', 'securitycontextconstraints', 'use', { resourceNames: ['nonroot-v2'] }),
        ),
      ),
    },
  },
  'labels-miss-pods': {
    info: { 'a label on everything else': labelAll },
    silent: {
      'a label on the pods too': (r) => {
        labelAll(r);
        r.deployment.spec.template.metadata.labels.team = 'a';
      },
    },
  },
};
