import { kinds } from '../../../manifests/kinds';
import type { Service } from '../../graph/services';
import type { Rule } from '../../rule';

export const serviceInvalid: Rule = {
  id: 'service-invalid',
  level: 'error',
  fix: 'Mend it, or the API server refuses the object.',
  *check(set) {
    for (const object of set.of<Service>(kinds.Service)) {
      const { ports = [], type, clusterIP } = object.spec;
      if (ports.length === 0 && type !== 'ExternalName' && clusterIP !== 'None') {
        yield { object, path: 'spec.ports', message: 'needs a port, since the Service is not headless' };
      }
      for (const [index, { name, nodePort }] of ports.entries()) {
        const path = `spec.ports[${index}]`;
        if (!name && ports.length > 1) yield { object, path, message: 'needs a name, since there are several ports' };
        if (nodePort && (type || 'ClusterIP') === 'ClusterIP')
          yield { object, path, message: 'has a nodePort, but the type is ClusterIP' };
      }
    }
  },
};
