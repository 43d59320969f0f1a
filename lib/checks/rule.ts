import type { Kind } from '../manifests/kinds';
import type { KubeObject } from '../manifests/object';
import type { ObjectSet } from '../manifests/object-set';
import type { Need } from '../rbac/derive';

/** `error`: the install is broken. `warning`: true, and harmful on some clusters or later. `info`: worth a look. */
export type Level = 'error' | 'warning' | 'info';

/** One thing that a check found. */
export interface Finding {
  /** The rule's stable id, as waivers name it. */
  readonly rule: string;
  /** How bad it is. */
  readonly level: Level;
  /** `Kind/name` or `Kind/namespace/name`. */
  readonly object: string;
  /** The field, such as `spec.selector`; empty for the whole object. */
  readonly path: string;
  /** What is wrong. It never holds a Secret's value. */
  readonly message: string;
  /** How to mend it. */
  readonly fix: string;
  /** The file that the object was loaded from, if it was. */
  readonly file?: string;
  /** The line in that file. */
  readonly line?: number;
}

/** What is known beyond the objects themselves. */
export interface CheckContext {
  /** Permissions that the operators are known to use. */
  readonly needs?: readonly Need[];
  /** Objects that the user says exist elsewhere, as `Kind/name`. */
  readonly external?: readonly string[];
  /** Custom kinds whose CRDs are managed elsewhere. */
  readonly customKinds?: readonly Kind[];
  /** The objects are part of something larger, so an object that is not among them may still exist. */
  readonly partial?: boolean;
  /**
   * The objects are all that gets applied, as `check` takes them to be. Otherwise they are one install, and a team may
   * well supply a ConfigMap, an issuer or the pods behind a Service beside it.
   */
  readonly whole?: boolean;
  /** Objects that were named by value, each with the object that names it. */
  readonly references?: readonly { readonly from: KubeObject; readonly to: KubeObject }[];
}

/** One place where a rule fires. `level` and `fix` default to the rule's. */
export interface Hit {
  readonly object: KubeObject;
  readonly path: string;
  readonly message: string;
  readonly level?: Level;
  readonly fix?: string;
}

export interface RuleInfo {
  readonly id: string;
  readonly level: Level;
  readonly fix: string;
}

export interface Rule extends RuleInfo {
  check(objects: ObjectSet, context: CheckContext): Iterable<Hit>;
}
