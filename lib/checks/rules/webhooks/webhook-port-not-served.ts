import { idOf } from '../../../manifests/object';
import { isPending } from '../../../values/late';
import { calledPortsIn } from '../../graph/callers';
import { mentions, optionsOf, portsOf, type Pods } from '../../graph/pods';
import { portNumberOn } from '../../graph/services';
import type { Level, Rule } from '../../rule';

const WEBHOOK_PORT = /^webhook[-._]?(server[-._]?|bind[-._]?|listen[-._]?)?(port|addr|address)$/i;
const ANY_PORT = /^(secure-)?port$/;
// controller-runtime listens here unless it is told otherwise, whatever the pod declares.
const USUAL = 9443;

/** What shows that the pods serve on another port than `target`, and how sure that is. */
function evidence(pods: Pods, target: number): { sign: string; level: Level } | undefined {
  if (mentions(pods, String(target))) return undefined;
  const numeric = optionsOf(pods).filter(({ value }) => /(^|:)[1-9]\d*$/.test(value ?? ''));
  const told = numeric.find(({ name }) => WEBHOOK_PORT.test(name));
  const ports = portsOf(pods);
  const declared = ports.some(({ containerPort }) => containerPort === target || isPending(containerPort));
  const general = declared || target === USUAL ? undefined : numeric.find(({ name }) => ANY_PORT.test(name));
  const option = told ?? general;
  if (option) {
    const sign = option.isFlag
      ? `is started with --${option.name}=${option.value}`
      : `is given another in ${option.name}`;
    // A proxy beside the server may listen on the target.
    return declared && pods.spec.containers.length > 1 ? undefined : { sign, level: 'error' };
  }
  const named = declared || target === USUAL ? undefined : ports.find(({ name }) => /webhook|^https$/.test(name ?? ''));
  return named && { sign: `declares its port "${named.name}" as ${named.containerPort}`, level: 'warning' };
}

export const webhookPortNotServed: Rule = {
  id: 'webhook-port-not-served',
  level: 'error',
  fix: "Make the Service's `targetPort`, the container's port and the server's flag agree.",
  *check(set) {
    for (const { service, port, route } of calledPortsIn(set)) {
      for (const pods of route.backends) {
        const target = portNumberOn(pods, port);
        const found = target === undefined ? undefined : evidence(pods, target);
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
