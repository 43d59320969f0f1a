import { idOf } from '../../../manifests/object';
import { isPending } from '../../../values/late';
import { routesIn } from '../../graph/callers';
import { certificatesOf, injectedCertificate, namesHost, verifies, type Certificate } from '../../graph/trust';
import type { Rule } from '../../rule';

export const certificateNameMismatch: Rule = {
  id: 'certificate-name-mismatch',
  level: 'error',
  fix: 'Add that name to `dnsNames`.',
  *check(set) {
    const seen = new Set<string>();
    for (const { object, config, service, backends } of routesIn(set)) {
      const anchor = service && injectedCertificate(set, object);
      if (!anchor) continue;
      const host = `${config.service.name}.${config.service.namespace}.svc`;
      const mounted = backends.flatMap((pods) => certificatesOf(set, pods));
      const served = mounted.filter((leaf) => verifies(set, anchor, leaf));
      const candidates = served.length > 0 || anchor.spec.isCA ? served : [anchor];
      const unknown = (leaf: Certificate) => isPending(host) || leaf.spec.dnsNames?.some(isPending);
      const leaf = candidates.find((each) => each === anchor && !each.spec.isCA) ?? candidates.at(-1);
      if (!leaf || candidates.some((each) => namesHost(each, host) || unknown(each))) continue;
      const key = `${idOf(leaf)} ${host}`;
      if (!seen.has(key))
        yield { object: leaf, path: 'spec.dnsNames', message: `lacks ${host}, the name that the API server checks` };
      seen.add(key);
    }
  },
};
