export { kuadrantKinds } from './kinds';
export { kuadrant } from './operator';
export { kuadrantResource, type DataPlaneLevel, type KuadrantResourceProps, type KuadrantSpec } from './resource';
export type { DnsSettings, KuadrantSettings, ServiceCall, TelemetrySettings } from './settings';
