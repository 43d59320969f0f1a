import type { Install } from '../../install/install';
import { SYNC_OPTIONS, SYNC_WAVE } from '../../manifests/gitops';
import { imageKeys } from './images';
import type { Field, ValueName } from './values';

/** How many samples each value has. */
export const ROUNDS = 3;

/** A valid value for a field. It differs from those of other fields and rounds, so that a mix-up shows. */
export function sampleOf({ path, name }: Field, round: number, install: Install): unknown {
  const depth = path.length + Number(path[0] === 'components');
  const word = `s${round}${depth}${(path[1] ?? '').toLowerCase().replace(/[^a-z0-9]/g, '')}`.slice(0, 40);
  const term = { key: word, operator: 'Exists' };
  const each = (override: (index: number) => unknown) =>
    Object.fromEntries(imageKeys(install).map(({ key }, index) => [key, override(index)]));
  const samples: Record<ValueName, () => readonly unknown[]> = {
    labels: () => [{ sample: word, [word]: '1' }, { 'example.com/omitted': word }, {}],
    annotations: () => [{ sample: `$(${word}): "#"` }, { [SYNC_OPTIONS]: 'Prune=confirm', [SYNC_WAVE]: '7' }, {}],
    imagePullSecrets: () => [[word, 'shared'], [word], []],
    replicas: () => [depth > 1 ? 1 : 2, depth > 1 ? 3 : 0, 'autoscaled'],
    resources: () => [
      { requests: { cpu: `${depth}m`, memory: `${depth}Mi` }, limits: { cpu: '90', memory: '90Gi' } },
      { limits: { memory: null } },
      {},
    ],
    nodeSelector: () => [{ sample: word }, { [word]: '' }, {}],
    tolerations: () => [[term], [term, { operator: 'Exists' }], []],
    affinity: () => [
      {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [term] }] },
        },
      },
      { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: word }] } },
      {},
    ],
    priorityClassName: () => [word, `${word}b`, `${word}c`],
    imageRegistry: () => ['mirror.example.com', 'localhost:5000/proxy/', 'ghcr.io'],
    images: () => [each((index) => ({ tag: `t${index}` })), each((index) => `other${index}:1`), {}],
    crds: () => ['existing', undefined, 'existing'],
    omit: () => [[word], ['example.com/omitted'], []],
  };
  return samples[name]()[round];
}
