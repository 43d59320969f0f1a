import { defineOperator, kinds } from 'operator-constructs';
import { cluster } from '../support/kind';
import { get, rendered, templateOf } from '../support/objects';

const namespace = 'pod-security';
const image = 'example.com/guard:1';
const guard = defineOperator({
  name: 'guard',
  image,
  metrics: {},
  webhooks: [{ validates: kinds.Ingress }],
  webhookServer: { issuesCertificate: {} },
  components: {
    server: { image },
    agent: { kind: 'DaemonSet', image },
    setup: { kind: 'Job', image, sharesAccount: true },
  },
});

const templatesOf = (settings) =>
  rendered(guard({ namespace, ...settings })).flatMap((object) => (object.spec?.template ? templateOf(object) : []));

function admit({ metadata, spec }) {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: 'probe', namespace }, spec };
  return cluster.tryKubectl(['create', '--dry-run=server', '-f-'], JSON.stringify(pod));
}

beforeAll(async () => {
  cluster.createNamespace(namespace);
  await cluster.apply(rendered(guard({ namespace })).filter(({ kind }) => kind === 'ServiceAccount'));
});

afterAll(() => cluster.kubectl(['delete', 'namespace', '--wait=false', namespace]));

test.each([
  ['its own certificate', {}],
  ['cert-manager and two replicas', { certificate: { from: 'cert-manager' }, replicas: 2 }],
  ['OpenShift', { platform: 'openshift', certificate: { from: 'openshift' } }],
])('every derived pod passes Pod Security restricted, with %s', (_, settings) => {
  expect(templatesOf(settings).map((template) => admit(template).stderr)).toEqual(['', '', '', '']);
});

test('the same pod without its seccomp profile is refused', () => {
  const { metadata, spec } = templateOf(get(rendered(guard({ namespace })), 'Deployment', 'guard'));
  const { stderr } = admit({ metadata, spec: { ...spec, securityContext: { runAsNonRoot: true } } });
  expect(stderr).toMatch(/violates PodSecurity "restricted:latest": seccompProfile/);
});
