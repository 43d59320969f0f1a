import { unique } from '../../../values/json';
import { isPending } from '../../../values/late';
import { few, namesOf, portsOf } from '../../graph/pods';
import { backendsIn, declaredPort, targetOf } from '../../graph/services';
import type { Rule } from '../../rule';

export const servicePortMissing: Rule = {
  id: 'service-port-missing',
  level: 'error',
  fix: "Use the name of one of the containers' ports, or give the container a port of that name.",
  *check(set) {
    for (const [object, backends] of backendsIn(set)) {
      for (const [index, port] of (backends.length > 0 ? (object.spec.ports ?? []) : []).entries()) {
        const target = targetOf(port);
        // A container need not declare a port to listen on it, so a number proves nothing.
        if (typeof target === 'number' || isPending(target) || backends.some((pods) => declaredPort(pods, port)))
          continue;
        const names = unique(backends.flatMap(portsOf).flatMap(({ name }) => name ?? []));
        if (names.some(isPending)) continue;
        const message = `leads to the ${port.protocol || 'TCP'} port "${target}", but ${namesOf(backends)} has ${few(names) || 'no named port'}`;
        yield { object, path: `spec.ports[${index}].targetPort`, message };
      }
    }
  },
};
