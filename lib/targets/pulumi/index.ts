export {
  Operator,
  Resources,
  type InstallComponent,
  type OperatorAccount,
  type OperatorOptions,
  type ResourcesOptions,
} from './components';
export type { KubeResource } from './resource';
