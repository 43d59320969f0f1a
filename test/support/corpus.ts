import { fromManifests } from 'operator-constructs';
import { upstream } from './upstream';

/** Ten real releases, each with the namespace that it was written for. */
export const CORPUS = Object.entries({
  'cert-manager.yaml.gz': 'cert-manager',
  'external-secrets.yaml.gz': 'external-secrets',
  'flux-source-controller.yaml': 'source-system',
  'keda.yaml': 'keda',
  'kueue.yaml.gz': 'kueue-system',
  'opentelemetry-operator.yaml': 'opentelemetry-operator-system',
  'prometheus-operator.yaml.gz': 'default',
  'spark-operator.yaml.gz': 'spark-operator',
  'strimzi.yaml': 'myproject',
  'zalando-postgres-operator.yaml': 'postgres-operator',
});

export const PLATFORM = {
  labels: { team: 'platform' },
  imagePullSecrets: ['one', 'two'],
  imageRegistry: 'mirror.example.com',
};

export const movedRelease = (file, namespace, more = {}) =>
  fromManifests(upstream(`corpus/${file}`))({ namespace, ...PLATFORM, ...more });
