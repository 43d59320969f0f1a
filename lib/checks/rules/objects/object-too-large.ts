import { ANNOTATION_LIMIT, jsonBytes } from '../../../manifests/gitops';
import { isBuiltInGroup, isKind, kinds } from '../../../manifests/kinds';
import { groupOf } from '../../../manifests/object';
import type { TextMap } from '../../../values/json';
import type { Rule } from '../../rule';

const DATA_LIMIT = 1_048_576;
// What etcd takes by default. Only custom resources are stored as JSON, so only their size is known.
const STORED_LIMIT = 1_572_864;

function bytesOf(map: unknown, encoding: BufferEncoding = 'utf8'): number {
  return Object.values((map ?? {}) as TextMap).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0);
}

export const objectTooLarge: Rule = {
  id: 'object-too-large',
  level: 'error',
  fix: 'Split it, or keep the content somewhere else.',
  *check(set) {
    const over = (bytes: number, limit: number) => `holds ${bytes} bytes, and the server allows ${limit}`;
    for (const object of set.all) {
      const { annotations } = object.metadata;
      const noted = annotations ? bytesOf(annotations) + bytesOf(Object.keys(annotations)) : 0;
      if (noted > ANNOTATION_LIMIT)
        yield { object, path: 'metadata.annotations', message: over(noted, ANNOTATION_LIMIT) };
      const stored = isBuiltInGroup(groupOf(object.apiVersion)) ? 0 : jsonBytes(object);
      if (stored > STORED_LIMIT) yield { object, path: '', message: over(stored, STORED_LIMIT) };
      const secret = isKind(object, kinds.Secret);
      if (!secret && !isKind(object, kinds.ConfigMap)) continue;
      const [plain, encoded] = secret ? [object.stringData, object.data] : [object.data, object.binaryData];
      const bytes = bytesOf(plain) + bytesOf(encoded, 'base64');
      if (bytes > DATA_LIMIT) yield { object, path: 'data', message: over(bytes, DATA_LIMIT) };
    }
  },
};
