import { kinds } from '../../../manifests/kinds';
import { routesIn } from '../../graph/callers';
import { podsIn } from '../../graph/pods';
import { elsewhere, isAbsent } from '../../graph/references';
import type { Rule } from '../../rule';

export const webhookServiceMissing: Rule = {
  id: 'webhook-service-missing',
  level: 'error',
  fix: 'Point it at a Service of this installation, or add the Service.',
  *check(set, context) {
    for (const { object, kind, path, config } of routesIn(set)) {
      const { name, namespace } = config.service;
      // The API server accepts a dangling reference; it fails only when a request is intercepted.
      if ((name === 'kubernetes' && namespace === 'default') || !isAbsent(set, context, kinds.Service, name, namespace))
        continue;
      // Many projects publish their CRDs in a file apart from the operator.
      const apart = kind === kinds.CustomResourceDefinition && podsIn(set).length + set.of(kinds.Service).length === 0;
      yield {
        object,
        path: `${path}.service`,
        level: apart ? 'warning' : 'error',
        message: `calls the Service ${namespace}/${name}, which nothing here creates${elsewhere(set, kinds.Service, name)}`,
      };
    }
  },
};
