import type { ServicePort } from 'kubernetes-types/core/v1';
import { makeObject, type KubeObject } from '../manifests/object';
import { defined, own, unlessEmpty, type TextMap } from '../values/json';
import { suggest } from '../values/problem';
import type { Feature } from './feature';
import { metadataFor, type Part } from './part';

export function makeService(part: Part, name: string, ports: ServicePort[], annotations?: TextMap): KubeObject {
  return makeObject('v1', 'Service', metadataFor(part, name, annotations), {
    spec: { selector: part.podSelector, ports },
  });
}

/** Every port of the main container, by name. */
export function portsOf({ definition, listeners }: Part): Record<string, number> {
  const { webhook, metrics, health } = listeners;
  return defined({
    webhook: webhook?.port,
    metrics: metrics?.port,
    health: health?.port,
    ...definition.ports,
  }) as Record<string, number>;
}

function networkPolicy(part: Part): KubeObject[] {
  const setting = part.site.settings.networkPolicy;
  if (!setting || part.kind === 'Job') return [];
  const from = setting === true ? undefined : setting.metricsFrom;
  // The API server has no address that a policy could name, and the kubelet's probes are always let in.
  const { health: _health, metrics, ...open } = portsOf(part);
  const rule = (ports: number[]) => ({ ports: ports.map((port) => ({ protocol: 'TCP', port })) });
  const ingress = [
    ...(unlessEmpty(open) ? [rule(Object.values(open))] : []),
    ...(metrics ? [defined({ from, ...rule([metrics]) })] : []),
  ];
  const spec = defined({
    podSelector: { matchLabels: part.podSelector },
    policyTypes: ['Ingress'],
    ingress: unlessEmpty(ingress),
  });
  return [makeObject('networking.k8s.io/v1', 'NetworkPolicy', metadataFor(part, part.base), { spec })];
}

/** The component's further Services, its network policy, and the flags that tell it its ports. */
export function networkFeature(part: Part): Feature {
  const known = portsOf(part);
  const services = Object.entries(part.definition.services ?? {}).map(([name, portNames]) => {
    const ports = portNames.flatMap((portName, index) => {
      const port = own(known, portName);
      if (port) return { name: portName, port, targetPort: portName };
      const hint = suggest(portName, Object.keys(known));
      return (
        part.place
          .at('services', name, index)
          .report(`got "${portName}", which is no port of this component. ${hint}`) ?? []
      );
    });
    return makeService(part, name, ports);
  });
  const sends = (['webhook', 'metrics', 'health'] as const).flatMap((name) => {
    const channel = part.listeners[name];
    return channel ? { channel, value: `${channel.prefix ?? ''}${channel.port}`, setting: `ports.${name}` } : [];
  });
  return { objects: [...services, ...networkPolicy(part)], sends };
}
