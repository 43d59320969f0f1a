import { labelKey, labelValue, portName } from '../../manifests/syntax';
import type { JsonMap } from '../../values/json';
import { integer, list, map, numberOr, oneOf, struct, text, textLike, unsetOr, type Key } from './field';

export const texts = list(text);
export const count = integer(0);
export const portNumber = integer(1, 65535);
export const portOrName = numberOr(portNumber, unsetOr(portName));
export const protocol = oneOf('TCP', 'UDP', 'SCTP');
export const byName: Key<JsonMap> = ['name', (item) => item.name];

export const countOrPercent = numberOr(
  count,
  textLike((value) => (/^\d+%$/.test(value) ? undefined : 'it must be a number without quotes, or a percentage')),
);

export const labels = map(textLike(labelValue), labelKey);

export const selector = struct(
  {
    matchLabels: labels,
    matchExpressions: list(
      struct(
        { key: textLike(labelKey), operator: oneOf('In', 'NotIn', 'Exists', 'DoesNotExist'), values: texts },
        { required: ['key', 'operator'], others: '' },
      ),
    ),
  },
  { others: '' },
);

export const metadata = struct(
  { name: text, namespace: text, labels, annotations: map(text, (key) => labelKey(key.toLowerCase())) },
  {
    others:
      'generateName uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds ' +
      'ownerReferences finalizers managedFields selfLink',
  },
);
