export type { WorkloadConstruct } from './construct';
export { flagd, type Flagd, type FlagdIngress, type FlagdProps, type FlagdRoute } from './flagd';
export {
  featureFlag,
  loadFlags,
  type FeatureFlag,
  type Flag,
  type FlagMetadata,
  type FlagSet,
  type Variants,
} from './flags';
export { inProcessConfiguration, type InProcessConfiguration, type InProcessConfigurationProps } from './in-process';
export { openFeature } from './operator';
export { optIn, type InProcessOptIn, type OptIn, type SidecarOptIn } from './opt-in';
export type { OpenFeatureResource, ResourceProps } from './resource';
export type {
  FlagdOptions,
  FlagdPorts,
  FlagdResources,
  InProcessOptions,
  OpenFeatureSettings,
  PodWebhookSettings,
  Provider,
  ProxySettings,
  SidecarSettings,
} from './settings';
export {
  featureFlagSource,
  type ClusterSource,
  type FeatureFlagSource,
  type FeatureFlagSourceProps,
  type GrpcSource,
  type PolledSource,
  type Source,
} from './sources';
export { standaloneFlagd, type StandaloneFlagdSettings, type StandaloneSource } from './standalone';
export type * from './targeting';
