import { idOf } from '../../../manifests/object';
import { isPending } from '../../../values/late';
import { routesIn } from '../../graph/callers';
import { few } from '../../graph/pods';
import type { Rule } from '../../rule';

export const webhookPortMissing: Rule = {
  id: 'webhook-port-missing',
  level: 'error',
  fix: "Call one of the Service's ports, or add this port to the Service.",
  *check(set) {
    for (const { object, path, config, service, port } of routesIn(set)) {
      if (!service || port || service.spec.type === 'ExternalName') continue;
      const ports = (service.spec.ports ?? []).map(
        (each) => `${each.port}${each.protocol && each.protocol !== 'TCP' ? `/${each.protocol}` : ''}`,
      );
      const called = config.service.port ?? 443;
      if (isPending(called) || ports.some(isPending)) continue;
      const message = `calls port ${called} of ${idOf(service)}, which has ${few(ports) || 'no ports'}`;
      yield { object, path: `${path}.service.port`, message };
    }
  },
};
