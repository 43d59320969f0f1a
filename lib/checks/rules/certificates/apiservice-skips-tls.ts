import { kinds } from '../../../manifests/kinds';
import type { ApiService } from '../../graph/callers';
import type { Rule } from '../../rule';

export const apiserviceSkipsTls: Rule = {
  id: 'apiservice-skips-tls',
  level: 'warning',
  fix: 'Remove `insecureSkipTLSVerify`, and have a CA injected.',
  *check(set) {
    for (const object of set.of<ApiService>(kinds.APIService)) {
      if (object.spec.insecureSkipTLSVerify !== true || !object.spec.service) continue;
      const message = 'skips TLS verification, so whoever answers at that address can pose as this API';
      yield { object, path: 'spec.insecureSkipTLSVerify', message };
    }
  },
};
