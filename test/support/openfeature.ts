import { check } from 'operator-constructs';
import { featureFlag, featureFlagSource } from 'operator-constructs/openfeature';

export const NAMESPACE = 'open-feature-operator-system';
export const MANAGER = 'open-feature-operator-controller-manager';
export const SYNC = 'open-feature-operator-flagd-kubernetes-sync';

export const onOff = { variants: { on: true, off: false }, defaultVariant: 'off' };

export const someFlags = (metadata = {}) => featureFlag({ name: 'flags', flags: { dark: onOff }, ...metadata });

export const sourceOf = (flags, provider = 'kubernetes', rest = {}) =>
  featureFlagSource({ name: 'source', sources: [{ provider, source: flags }], ...rest });

/** One of the operator's kinds, as it would be written by hand. */
export const custom = (kind, name, spec, namespace = 'shop') => ({
  apiVersion: 'core.openfeature.dev/v1beta1',
  kind,
  metadata: { name, namespace },
  spec,
});

/** A workload named `web` that Pod Security `restricted` admits. */
export function workload({ kind = 'Deployment', metadata = { namespace: 'shop' }, annotations, pod, container } = {}) {
  const labels = { app: 'web' };
  const batch = kind.endsWith('Job');
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  const template = {
    metadata: { labels, ...(annotations && { annotations }) },
    spec: {
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [{ name: 'web', image: 'example.com/web:1', securityContext, ...container }],
      ...(batch && { restartPolicy: 'Never' }),
      ...pod,
    },
  };
  const specs = { Job: { template }, CronJob: { schedule: '@daily', jobTemplate: { spec: { template } } } };
  const spec = specs[kind] ?? { selector: { matchLabels: labels }, template };
  return { apiVersion: batch ? 'batch/v1' : 'apps/v1', kind, metadata: { name: 'web', ...metadata }, spec };
}

export const sidecarOf = (list) => ({ 'openfeature.dev/enabled': 'true', 'openfeature.dev/featureflagsource': list });

/** The findings of one of the OpenFeature rules, each as `level path: message`. */
export const found = (rule, ...objects) =>
  check(objects.flat())
    .filter((finding) => finding.rule === `openfeature-${rule}`)
    .map(({ level, path, message }) => `${level} ${path}: ${message}`);
