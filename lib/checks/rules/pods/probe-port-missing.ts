import { isPending } from '../../../values/late';
import { few, podsIn, probedPorts } from '../../graph/pods';
import type { Rule } from '../../rule';

export const probePortMissing: Rule = {
  id: 'probe-port-missing',
  level: 'error',
  fix: "Use the name of one of this container's ports, or the number.",
  *check(set) {
    for (const { object, containers } of podsIn(set)) {
      for (const { container, path } of containers) {
        const names = (container.ports ?? []).flatMap(({ name }) => name ?? []);
        for (const { port, path: field } of probedPorts(container)) {
          // A container need not declare a port to listen on it, so a number proves nothing.
          if (typeof port === 'number' || names.includes(port) || isPending(port) || names.some(isPending)) continue;
          const message = `probes the port "${port}", but the container has ${few(names) || 'no named port'}`;
          yield { object, path: `${path}.${field}`, message };
        }
      }
    }
  },
};
