import { kuadrant } from 'operator-constructs/kuadrant';

/** Kuadrant for Istio gateways, from a mirror, with its CRDs managed elsewhere. */
export const kuadrantInstall = kuadrant({
  crds: 'existing',
  imageRegistry: 'mirror.example.com',
  gatewayProvider: 'istio',
  integrations: ['cert-manager'],
  networkPolicy: true,
  serviceCalls: { rateLimit: { timeout: '250ms', failureMode: 'deny' } },
  dns: { providers: ['aws'] },
  resource: { spec: { mtls: { enable: true } } },
});
