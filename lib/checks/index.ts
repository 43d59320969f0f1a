export type { Finding, Level } from './rule';
export type { Waiver } from './waiver';
