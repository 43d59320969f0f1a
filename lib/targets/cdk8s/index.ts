export { Operator, Resources, type InstallConstruct, type OperatorAccount, type OperatorOptions } from './constructs';
