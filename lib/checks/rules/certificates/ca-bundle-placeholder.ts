import { kinds } from '../../../manifests/kinds';
import { routesIn } from '../../graph/callers';
import { asksForInjection, holdsCertificate } from '../../graph/trust';
import type { Rule } from '../../rule';

export const caBundlePlaceholder: Rule = {
  id: 'ca-bundle-placeholder',
  level: 'warning',
  fix: 'Leave `caBundle` out where something else fills it in.',
  *check(set) {
    for (const { object, kind, path, config } of routesIn(set)) {
      if (!config.caBundle) continue;
      const real = holdsCertificate(config.caBundle);
      if (real && !asksForInjection(object)) continue;
      const refused = !real && kind === kinds.CustomResourceDefinition;
      const harm = refused
        ? 'the server refuses it once the CRD is established'
        : 'each apply overwrites the CA that was filled in';
      yield {
        object,
        path: `${path}.caBundle`,
        message: `${real ? 'is also injected' : 'holds no certificate'}, so ${harm}`,
      };
    }
  },
};
