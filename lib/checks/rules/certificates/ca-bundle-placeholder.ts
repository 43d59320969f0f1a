import { kinds } from '../../../manifests/kinds';
import { routesIn } from '../../graph/callers';
import { asksForInjection, holdsCertificate } from '../../graph/trust';
import type { Rule } from '../../rule';

export const caBundlePlaceholder: Rule = {
  id: 'ca-bundle-placeholder',
  level: 'warning',
  fix: 'Leave `caBundle` out where something else fills it in.',
  *check(set) {
    for (const route of routesIn(set)) {
      const { object, kind, config } = route;
      if (!config.caBundle) continue;
      const path = `${route.path}.caBundle`;
      const real = holdsCertificate(config.caBundle);
      if (real && !asksForInjection(object)) continue;
      yield !real && kind === kinds.CustomResourceDefinition
        ? {
            object,
            path,
            level: 'error',
            message: 'holds no certificate, which the server refuses once the CRD is established',
          }
        : {
            object,
            path,
            message: `${real ? 'is also injected' : 'holds no certificate'}, so each apply overwrites the CA that was filled in`,
          };
    }
  },
};
