import { Chart, Size, type App } from 'cdk8s';
import { Cpu, Deployment, ServiceAccount } from 'cdk8s-plus-27';
import { Operator, Resources } from 'operator-constructs/cdk8s';
import { featureFlag, featureFlagSource, optIn } from 'operator-constructs/openfeature';
import install from './install';

/** The operator, an application team's flags, and an application that gets them through a sidecar. */
export function openFeatureStory(app: App): void {
  const platform = new Chart(app, 'openfeature');
  new Operator(platform, 'operator', install());

  // A chart of its own, because flags can be stored only once the operator is ready.
  const shop = new Chart(app, 'openfeature-shop', { namespace: 'shop' });

  const flags = featureFlag({
    name: 'shop-flags',
    evaluators: { isStaff: { ends_with: [{ var: 'email' }, '@example.com'] } },
    flags: {
      'new-checkout': {
        variants: { on: true, off: false },
        defaultVariant: 'off',
        targeting: {
          if: [
            { $ref: 'isStaff' },
            'on',
            {
              fractional: [
                ['on', 5],
                ['off', 95],
              ],
            },
          ],
        },
      },
    },
  });
  const source = featureFlagSource({ name: 'shop', sources: [{ provider: 'kubernetes', source: flags }] });
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } };
  new Resources(shop, 'flags', [namespace, flags, source]);

  const web = new Deployment(shop, 'web', {
    metadata: { name: 'web' },
    serviceAccount: new ServiceAccount(shop, 'account', { metadata: { name: 'web' } }),
    containers: [
      {
        image: 'example.com/shop/web:1.0.0',
        portNumber: 8080,
        resources: { cpu: { request: Cpu.millis(100) }, memory: { limit: Size.mebibytes(256) } },
      },
    ],
  });
  optIn(web, { sources: [source], imagePullSecrets: ['mirror'] });
}
