import { defineCrd, defineOperator, kinds } from 'operator-constructs';

export const Widget = defineCrd({ group: 'example.com', kind: 'Widget' });

export default defineOperator({
  name: 'widgets',
  image: 'example.com/widgets:1.4.0',
  crds: [Widget],
  controllers: [{ reconciles: Widget, owns: [kinds.Deployment, kinds.Service], watches: [kinds.ConfigMap] }],
  webhooks: [{ validates: Widget }],
  runtimePods: {
    images: { agent: { image: 'example.com/agent:1.4.0', env: 'AGENT_IMAGE' } },
    labels: { flag: '--labels' },
    annotations: { flag: '--annotations', encoding: 'json' },
    imagePullSecrets: { flag: '--pull-secrets' },
  },
});
