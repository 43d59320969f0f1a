import { defineCrd, defineOperator, kinds, type KubeObject } from 'operator-constructs';
import { GROUP, LEASE, VERSION, type GreeterSpec } from './api';

export const IMAGE = 'example.com/sample-operator:1.0.0';

export const Greeter = defineCrd({
  group: GROUP,
  kind: 'Greeter',
  spec: { type: 'object', properties: { message: { type: 'string' } } },
});

/** A Greeter, for which the operator runs a small web server. */
export function greeter(name: string, namespace: string, spec: GreeterSpec = {}): KubeObject {
  return { apiVersion: `${GROUP}/${VERSION}`, kind: 'Greeter', metadata: { name, namespace }, spec };
}

export default defineOperator({
  name: 'sample',
  image: IMAGE,
  env: {
    POD_NAME: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } },
    POD_NAMESPACE: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } },
  },
  crds: [Greeter],
  controllers: [{ reconciles: Greeter, owns: [kinds.Deployment, { child: kinds.Service, owner: kinds.Deployment }] }],
  readiness: [{ kind: Greeter, condition: 'Ready', generationField: 'observedGeneration' }],
  drains: [Greeter],
  leaderElection: { lease: LEASE },
  watchNamespaces: { flag: '--watch-namespaces' },
  health: { flag: '--health-port' },
  webhooks: [{ mutates: Greeter }, { validates: Greeter }, { mutates: kinds.Pod }],
  webhookServer: {
    flag: '--webhook-port',
    certDir: '/certs',
    issuesCertificate: {
      secret: { flag: '--certificate-secret' },
      service: { flag: '--webhook-service' },
      mutatingWebhooks: { flag: '--mutating-webhooks' },
      validatingWebhooks: { flag: '--validating-webhooks' },
    },
  },
  runtimePods: {
    images: { greeter: { image: IMAGE, env: 'GREETER_IMAGE' } },
    labels: { flag: '--labels' },
    annotations: { flag: '--annotations', encoding: 'json' },
    imagePullSecrets: { flag: '--pull-secrets' },
  },
  components: {
    preflight: {
      kind: 'Job',
      image: IMAGE,
      command: ['node', '/app/preflight.js'],
      reads: [{ kind: kinds.CustomResourceDefinition, names: [Greeter.metadata.name] }],
    },
  },
});
