import { idOf, type KubeObject } from '../../../manifests/object';
import { sameNamespace } from '../../../manifests/object-set';
import { unique } from '../../../values/json';
import { isPending } from '../../../values/late';
import { routesIn } from '../../graph/callers';
import { few, optionsOf, type Pods } from '../../graph/pods';
import { referencesOf } from '../../graph/references';
import { annotation, certificatesOf, injectedCertificate, OPENSHIFT_INJECT, OPENSHIFT_SECRET, verifies } from '../../graph/trust';
import type { Rule } from '../../rule';

export const certificateNotMounted: Rule = {
  id: 'certificate-not-mounted',
  level: 'error',
  fix: "Mount the certificate's Secret in the container that serves the webhooks.",
  *check(set) {
    const seen = new Map<Pods, Set<KubeObject>>();
    for (const { object, service, backends } of routesIn(set)) {
      const anchor = injectedCertificate(set, object);
      const fromOpenShift = annotation(object, OPENSHIFT_INJECT) && annotation(service, OPENSHIFT_SECRET);
      const [source, secret] = anchor ? [anchor, anchor.spec.secretName] : [service, fromOpenShift];
      if (!source || !secret || isPending(secret)) continue;
      for (const pods of backends) {
        if (seen.get(pods)?.has(source)) continue;
        seen.set(pods, (seen.get(pods) ?? new Set<KubeObject>()).add(source));
        const read = referencesOf(pods).filter(({ kind }) => kind === 'Secret');
        const there = sameNamespace(source.metadata.namespace, pods.namespace);
        if (read.some(({ name }) => (there && name === secret) || isPending(name))) continue;
        if (anchor && certificatesOf(set, pods).some((leaf) => verifies(set, anchor, leaf))) continue;
        // It may read the Secret through the API, or get its certificate from a driver.
        if (
          optionsOf(pods).some(({ value }) => value?.split('/').at(-1) === secret) ||
          pods.spec.volumes?.some(({ csi }) => csi)
        )
          continue;
        const instead = read.length > 0 ? ` (it reads ${few(unique(read.map(({ name }) => name)))})` : '';
        yield {
          object: pods.object,
          path: `${pods.path}.volumes`,
          message: `serves ${idOf(object)}, but does not mount the Secret ${secret} of ${idOf(source)}, whose CA the API server will trust${instead}`,
        };
      }
    }
  },
};
