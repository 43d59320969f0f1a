import { own, type JsonMap } from '../../../values/json';
import { isPending } from '../../../values/late';
import { CERTIFICATE, type Certificate } from '../../graph/trust';
import type { Rule } from '../../rule';

const DURATION = /^((\d+\.?\d*|\.\d+)(ns|us|\u00b5s|ms|s|m|h))+$/;
const IDENTITIES = ['commonName', 'dnsNames', 'uris', 'emailAddresses', 'ipAddresses', 'otherNames', 'literalSubject'];

export const certificateInvalid: Rule = {
  id: 'certificate-invalid',
  level: 'error',
  fix: 'Mend it, or cert-manager refuses the Certificate and the pods wait for its Secret.',
  *check(set) {
    for (const object of set.of<Certificate>(CERTIFICATE)) {
      const { spec } = object;
      const bytes = isPending(spec.commonName) ? 0 : Buffer.byteLength(spec.commonName ?? '');
      if (bytes > 64) {
        const fix = 'Remove `commonName`. Clients check only `dnsNames`.';
        yield { object, path: 'spec.commonName', message: `has ${bytes} bytes, and X.509 allows 64`, fix };
      }
      if (!IDENTITIES.some((key) => (own(spec as JsonMap, key) as { length?: number } | undefined)?.length)) {
        yield { object, path: 'spec', message: 'names nobody: it needs `dnsNames` or another identity' };
      }
      for (const field of ['duration', 'renewBefore'] as const) {
        const value = spec[field];
        if (!value || isPending(value) || DURATION.test(value)) continue;
        yield { object, path: `spec.${field}`, message: 'must be in hours, minutes and seconds, such as "2160h"' };
      }
    }
  },
};
