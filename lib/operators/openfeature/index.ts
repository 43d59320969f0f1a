export { openFeature } from './operator';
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
