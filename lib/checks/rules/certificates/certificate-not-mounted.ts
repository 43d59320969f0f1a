import { idOf, type KubeObject } from '../../../manifests/object';
import { sameNamespace, type ObjectSet } from '../../../manifests/object-set';
import { unique } from '../../../values/json';
import { isPending } from '../../../values/late';
import { routesIn } from '../../graph/callers';
import { few, optionsOf, type Option, type Pods } from '../../graph/pods';
import { referencesOf } from '../../graph/references';
import {
  annotation,
  certificatesOf,
  injectedCertificate,
  OPENSHIFT_INJECT,
  OPENSHIFT_SECRET,
  verifies,
  type Certificate,
} from '../../graph/trust';
import type { Rule } from '../../rule';

const CERTIFICATE_FLAG = /^(webhook-)?(tls-)?certs?-?(dir|path|file)$/;

/** Whether the pods get a certificate that the CA of `source` verifies, or may. */
function getsCertificate(set: ObjectSet, pods: Pods, source: KubeObject, secret: string): boolean {
  const there = sameNamespace(source.metadata.namespace, pods.namespace);
  return (
    referencesOf(pods).some(({ kind, name }) => kind === 'Secret' && ((there && name === secret) || isPending(name))) ||
    (source.kind === 'Certificate' &&
      certificatesOf(set, pods).some((leaf) => verifies(set, source as Certificate, leaf))) ||
    // It may read the Secret through the API, or get its certificate from a driver.
    optionsOf(pods).some(({ value }) => value?.split('/').at(-1) === secret) ||
    !!pods.spec.volumes?.some(({ csi }) => csi)
  );
}

/** A flag that has the server look for its certificate where nothing is mounted. */
function strayFlag(pods: Pods): Option | undefined {
  const folder = (path: string) => path.replace(/\/*$/, '/');
  const mounts = pods.containers
    .flatMap(({ container }) => container.volumeMounts ?? [])
    .map(({ mountPath }) => folder(mountPath));
  return optionsOf(pods).find(({ name, value = '' }) => {
    if (!value.startsWith('/') || !CERTIFICATE_FLAG.test(name) || value.includes('$') || isPending(value)) return false;
    return !mounts.some(
      (mount) => isPending(mount) || folder(value).startsWith(mount) || mount.startsWith(folder(value)),
    );
  });
}

export const certificateNotMounted: Rule = {
  id: 'certificate-not-mounted',
  level: 'error',
  fix: "Mount the certificate's Secret in the container that serves the webhooks, where the server looks for it.",
  *check(set) {
    const seen = new Map<KubeObject | undefined, Set<KubeObject>>();
    for (const { object, service, backends } of routesIn(set)) {
      const anchor = injectedCertificate(set, object);
      const fromOpenShift = annotation(object, OPENSHIFT_INJECT) && annotation(service, OPENSHIFT_SECRET);
      const [source, secret] = anchor ? [anchor, anchor.spec.secretName] : [service, fromOpenShift];
      if (!source || !secret || isPending(secret) || seen.get(service)?.has(source)) continue;
      seen.set(service, (seen.get(service) ?? new Set<KubeObject>()).add(source));
      const serving = backends.filter((pods) => getsCertificate(set, pods, source, secret));
      for (const pods of serving) {
        const flag = strayFlag(pods);
        if (flag)
          yield {
            object: pods.object,
            path: flag.path,
            message: `looks for its certificate in ${flag.value}, where nothing is mounted`,
          };
      }
      for (const pods of serving.length > 0 ? [] : backends) {
        const read = unique(referencesOf(pods).flatMap(({ kind, name }) => (kind === 'Secret' ? name : [])));
        const instead = read.length > 0 ? ` (it reads ${few(read)})` : '';
        yield {
          object: pods.object,
          path: `${pods.path}.volumes`,
          message: `serves ${idOf(object)}, but does not mount the Secret ${secret} of ${idOf(source)}, whose CA the API server will trust${instead}`,
        };
      }
    }
  },
};
