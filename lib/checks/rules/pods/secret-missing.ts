import { kinds } from '../../../manifests/kinds';
import { routesIn } from '../../graph/callers';
import { podsIn } from '../../graph/pods';
import { elsewhere, isAbsent, qualified, referencesOf, waitsFor, writersOf } from '../../graph/references';
import { certificatesOf, makerOfSecret } from '../../graph/trust';
import type { Rule } from '../../rule';

export const secretMissing: Rule = {
  id: 'secret-missing',
  level: 'warning',
  fix: 'Create the Secret before the install, mend the name, or mark the reference `optional`.',
  *check(set, context) {
    const serving = new Set(routesIn(set).flatMap(({ backends, config }) => (config.caBundle ? [] : backends)));
    for (const pods of podsIn(set)) {
      const { object, namespace } = pods;
      const seen = new Set<string>();
      for (const { kind, name, optional, path, volume } of referencesOf(pods)) {
        if (kind !== 'Secret' || optional || seen.has(name) || !isAbsent(set, context, kinds.Secret, name, namespace))
          continue;
        seen.add(name);
        if (makerOfSecret(set, name, namespace)) continue;
        if (writersOf(set, 'create', kinds.Secret, name, namespace).some((other) => !waitsFor(other, kind, name)))
          continue;
        // Credentials are meant to be made apart from the manifests. A webhook's certificate is part of the install,
        // unless its CA was handed in too.
        const isCertificate =
          !!volume && /cert|tls/.test(name + volume) && serving.has(pods) && certificatesOf(set, pods).length === 0;
        yield {
          object,
          path,
          level: !context.whole ? (isCertificate ? 'warning' : 'info') : isCertificate ? 'error' : 'warning',
          message: `cannot start without the Secret ${qualified(name, namespace)}, which nothing here creates${elsewhere(set, kinds.Secret, name)}`,
        };
      }
    }
  },
};
