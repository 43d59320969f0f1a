import { idOf, isLate, printOnce, referentsOf, wasGiven } from '../../authoring';
import type { Finding, KubeObject } from '../../index';

// A user's cdk8s workload, known by its shape alone, so that no version of cdk8s or cdk8s-plus is loaded here.

/** A cdk8s-plus workload of any version, or a cdk8s `ApiObject`. */
export interface WorkloadConstruct {
  /** Its place in the construct tree. */
  readonly node: { readonly path: string };
  /** Its kind. */
  readonly kind: string;
}

interface ApiObject {
  readonly node: {
    readonly id: string;
    readonly scope: { readonly node: { tryFindChild(id: string): unknown } };
    addValidation(validation: { validate(): string[] }): void;
    addDependency(other: unknown): void;
  };
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly metadata: { readonly namespace?: string };
  toJson(): KubeObject;
}

type ApiObjectClass = new (scope: unknown, id: string, props: object) => ApiObject;

/** The `ApiObject` of a construct, and what identifies its object. Nothing for anything else. */
export function apiObjectOf(
  given: unknown,
): { readonly construct: ApiObject; readonly identity: KubeObject } | undefined {
  let at = given as { node?: { defaultChild?: unknown } } | undefined;
  while (at?.node && !isLate(at) && !(Symbol.for('cdk8s.ApiObject') in at)) at = at.node.defaultChild as typeof at;
  if (!at?.node || isLate(at)) return undefined;
  const { apiVersion, kind, name, metadata } = at as ApiObject;
  return {
    construct: at as ApiObject,
    identity: { apiVersion, kind, metadata: { name, namespace: metadata.namespace } },
  };
}

function baseClassOf(construct: ApiObject): ApiObjectClass {
  let type: object = construct.constructor;
  while (!Object.hasOwn(type, 'isApiObject')) type = Object.getPrototypeOf(type) as object;
  return type as ApiObjectClass;
}

/** What becomes of a workload: the object to emit, then its bindings. */
export interface Change {
  readonly objects: readonly [KubeObject, ...KubeObject[]];
  readonly error?: Error;
  readonly warnings: readonly Finding[];
}

const forgotten = (workload: KubeObject): Finding[] =>
  referentsOf(workload)
    .filter((object) => !wasGiven(object))
    .map((object) => ({
      rule: 'openfeature-reference',
      level: 'warning',
      object: idOf(workload),
      path: '',
      message: `was given ${idOf(object)}, which nothing emits`,
      fix: 'Put it in `Resources`. If it is managed elsewhere, refer to it by name.',
    }));

/** Has `change` rewrite the construct's object and fill in the subjects of its `bindings` whenever the app is synthesized. */
export function changeAtSynth(
  construct: ApiObject,
  bindings: readonly KubeObject[],
  change: (current: KubeObject) => Change,
): void {
  const read = construct.toJson.bind(construct);
  // cdk8s-plus adds its spread rules again at each reading, so the checks and the output share one.
  let unused: Change | undefined;
  let latest: Change | undefined;
  let passed = false;
  const upcoming = () => (latest = unused ??= change(read()));

  construct.toJson = () => {
    const [object] = upcoming().objects;
    unused = undefined;
    return object;
  };
  construct.node.addValidation({
    validate() {
      // cdk8s validates again before each chart.
      if (passed) return [];
      const { objects, error, warnings } = upcoming();
      [...warnings, ...forgotten(objects[0])].forEach(printOnce);
      passed = !error;
      if (error) unused = undefined;
      return error ? [error.message] : [];
    },
  });
  for (const [index, object] of bindings.entries()) {
    let id = `${construct.node.id}-flags-${index}`;
    while (construct.node.scope.node.tryFindChild(id)) id += '+';
    const binding = new (baseClassOf(construct))(construct.node.scope, id, object);
    const own = binding.toJson.bind(binding);
    binding.toJson = () => ({ ...own(), subjects: (latest ?? upcoming()).objects[index + 1]?.subjects });
    construct.node.addDependency(binding);
  }
}
