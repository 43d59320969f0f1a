import { featureFlag, featureFlagSource, flagd, inProcessConfiguration, optIn } from 'operator-constructs/openfeature';
import { upstream } from './upstream';

export const VALID_SAMPLES = [
  'full-featureflag',
  'full-featureflagsource',
  'full-flagd',
  'full-inprocessconfiguration',
  'upstream-end-to-end',
  'upstream-featureflag',
  'upstream-flagd',
  'upstream-inprocessconfiguration',
];

export const sample = (name) => upstream(`openfeature/samples/${name}.yaml`);

const withoutSwitch = (part) => part && (({ enabled: _enabled, ...rest }) => rest)(part);

/** A sample's objects made anew by our functions, which refuse any field that they do not know. Names become values. */
export function withOurTypes(objects) {
  const made = [];
  const byValue = (kind, text) =>
    made.find((each) => each.kind === kind && each.metadata.name === text.split('/').at(-1)) ?? text;
  const makers = {
    FeatureFlag: ({ metadata, spec }) => {
      const { $evaluators: evaluators, ...rest } = spec.flagSpec;
      return featureFlag({ ...metadata, ...rest, evaluators });
    },
    FeatureFlagSource: ({ metadata, spec }) =>
      featureFlagSource({
        ...metadata,
        ...spec,
        sources: spec.sources.map((each) => ({ ...each, source: byValue('FeatureFlag', each.source) })),
      }),
    Flagd: ({ metadata, spec }) =>
      flagd({
        ...metadata,
        ...spec,
        ingress: withoutSwitch(spec.ingress),
        gatewayApiRoutes: withoutSwitch(spec.gatewayApiRoutes),
      }),
    InProcessConfiguration: ({ metadata, spec }) => inProcessConfiguration({ ...metadata, ...spec }),
    Deployment: (object) => {
      const { annotations, ...metadata } = object.spec.template.metadata;
      const plain = { ...object, spec: { ...object.spec, template: { ...object.spec.template, metadata } } };
      return optIn(plain, {
        sources: [byValue('FeatureFlagSource', annotations['openfeature.dev/featureflagsource'])],
      })[0];
    },
  };
  for (const object of objects) made.push(makers[object.kind]?.(object) ?? object);
  return made;
}
