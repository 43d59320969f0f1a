import { kinds } from '../../../manifests/kinds';
import { idOf } from '../../../manifests/object';
import { isPending } from '../../../values/late';
import { calledPortsIn, type Caller } from '../../graph/callers';
import { mentions, optionsOf, portsOf, type Pods } from '../../graph/pods';
import { portNumberOn } from '../../graph/services';
import type { Level, Rule } from '../../rule';

const WEBHOOK_PORT = /^webhook[-._]?(server[-._]?|bind[-._]?|listen[-._]?)?(port|addr|address)$/i;
const ANY_PORT = /^(secure-)?port$/;
// controller-runtime listens here unless it is told otherwise, whatever the pod declares.
const USUAL = 9443;

/** What shows that the pods serve on another port than `target`, and how sure that is. */
function evidence(pods: Pods, target: number, { kind }: Caller): { sign: string; level: Level } | undefined {
  const ports = portsOf(pods);
  const declared = ports.find(({ containerPort }) => containerPort === target || isPending(containerPort));
  const named = ports.find(({ name }) => /webhook|^https$/.test(name ?? ''));
  // An aggregated API is often served beside webhooks, on a port of its own.
  if (kind === kinds.APIService && declared) return undefined;
  if (named?.name?.includes('webhook') && /^(https?-)?(metrics|healthz?|probes?)$/.test(declared?.name ?? '')) {
    return { sign: `declares that as "${declared?.name}", and has "${named.name}" too`, level: 'error' };
  }
  if (mentions(pods, new RegExp(`(?<!\\d)${target}(?!\\d)`))) return undefined;
  const unheardOf = !declared && target !== USUAL;
  const numeric = optionsOf(pods).filter(({ value }) => /(^|:)[1-9]\d*$/.test(value ?? ''));
  const option = numeric.find(({ name }) => WEBHOOK_PORT.test(name) || (unheardOf && ANY_PORT.test(name)));
  if (option) {
    const sign = option.isFlag
      ? `is started with --${option.name}=${option.value}`
      : `is given another in ${option.name}`;
    // A proxy beside the server may listen on the target.
    return declared && pods.spec.containers.length > 1 ? undefined : { sign, level: 'error' };
  }
  return unheardOf && named
    ? { sign: `declares its port "${named.name}" as ${named.containerPort}`, level: 'warning' }
    : undefined;
}

export const webhookPortNotServed: Rule = {
  id: 'webhook-port-not-served',
  level: 'error',
  fix: "Make the Service's `targetPort`, the container's port and the server's flag agree.",
  *check(set) {
    for (const { service, port, route } of calledPortsIn(set)) {
      for (const pods of route.backends) {
        const target = portNumberOn(pods, port);
        const found = target === undefined ? undefined : evidence(pods, target, route);
        if (!found) continue;
        yield {
          object: service,
          path: `spec.ports[${service.spec.ports?.indexOf(port)}].targetPort`,
          level: found.level,
          message: `sends the API server's calls to port ${target}, but ${idOf(pods.object)} ${found.sign}`,
        };
      }
    }
  },
};
