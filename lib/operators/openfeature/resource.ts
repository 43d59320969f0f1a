import { fields, isLate, isMap, makeObject, shape, syntax, type JsonMap, type TextMap } from '../../authoring';
import type { KubeObject, Leaf, LeafMap } from '../../index';
import { GROUP, VERSION } from '../../schemas/openfeature/names';
import { isReference, parseReference, REFERENCE_FORM, type Reference } from '../../schemas/openfeature/providers';

// What the four typed resources have in common.

/** The metadata of a typed resource. */
export interface ResourceProps {
  /** Its name. */
  readonly name: string;
  /**
   * Its namespace.
   * @default - that of the chart or install that it goes into
   */
  readonly namespace?: Leaf<string>;
  /**
   * Its labels.
   * @default - none
   */
  readonly labels?: LeafMap;
  /**
   * Its annotations.
   * @default - none
   */
  readonly annotations?: LeafMap;
}

/** A plain object of one of the operator's kinds. */
export interface OpenFeatureResource<K extends string> extends KubeObject {
  /** Its kind. */
  readonly kind: K;
  /** Its spec, as it is emitted. */
  readonly spec: Readonly<JsonMap>;
}

export const named = { name: shape.text(syntax.objectName) };

export const metadataFields = {
  namespace: shape.leaf(syntax.dnsLabel),
  labels: fields.labels,
  annotations: fields.annotations,
};

interface ReadMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: TextMap;
  readonly annotations?: TextMap;
}

/** The object whose spec is all of `props` but the metadata. */
export function resource<K extends string, P extends ReadMetadata>(kind: K, props: P): OpenFeatureResource<K> {
  const { name, namespace, labels, annotations, ...spec } = props;
  const metadata = { name, namespace, labels, annotations };
  return makeObject(`${GROUP}/${VERSION}`, kind, metadata, { spec }) as OpenFeatureResource<K>;
}

/** Reads `props`, or throws one error with all their problems. */
export function readProps<T>(kind: string, read: shape.Shape<T>, props: { readonly name: string }): T {
  const name: unknown = (props as typeof props | undefined)?.name;
  return shape.read(typeof name === 'string' ? `${kind} "${name}"` : kind, read, props);
}

/** A reference, with the object itself if it was given by value. */
export interface Link extends Reference {
  readonly object?: KubeObject;
}

const referenceText = shape.text((text) => (isReference(text) ? undefined : `it must be ${REFERENCE_FORM}.`));

/** Reads an object of `kind`, or its name. */
export const linkTo =
  (kind: string): shape.Shape<Link> =>
  (value, place) => {
    if (isLate(value) || !isMap(value)) return shape.refine(referenceText, parseReference)(value, place);
    if (value.kind !== kind || !isMap(value.metadata) || typeof value.metadata.name !== 'string') {
      const got = typeof value.kind === 'string' && value.kind !== kind ? `a ${value.kind}` : 'an object';
      return place.report(`got ${got}, but it must be a ${kind} or its name.`);
    }
    const object = value as KubeObject;
    const { name, namespace } = object.metadata;
    return { name, namespace: namespace === undefined ? undefined : shape.leaf()(namespace, place), object };
  };

export const objectsOf = (links: readonly Partial<Link>[]): KubeObject[] => links.flatMap(({ object }) => object ?? []);

/** Reads variables for a resource, which has no defaults that `null` could remove. */
export const envVars = shape.refine(fields.env, (all) => all.filter(({ remove }) => !remove));
