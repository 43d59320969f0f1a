import { labelKey, labelValue, portName } from '../../manifests/syntax';
import type { JsonMap } from '../../values/json';
import type { TextRule } from '../../values/shape';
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

const MAX_REMEMBERED = 1000;

/** The same few labels are on every object of every install, and a lookup is cheaper than their patterns. */
function remembering(rule: TextRule): TextRule {
  const sound = new Set<string>();
  return (value) => {
    if (sound.has(value)) return undefined;
    const fault = rule(value);
    if (!fault && sound.size < MAX_REMEMBERED) sound.add(value);
    return fault;
  };
}

export const labels = map(textLike(remembering(labelValue)), remembering(labelKey));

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
  {
    name: text,
    namespace: text,
    labels,
    annotations: map(
      text,
      remembering((key) => labelKey(key.toLowerCase())),
    ),
  },
  {
    others:
      'generateName uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds ' +
      'ownerReferences finalizers managedFields selfLink',
  },
);
