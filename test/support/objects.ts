import { render } from 'operator-constructs';

/** The one object of this kind, and of this name and namespace if given. */
export function get(objects, kind, name?, namespace?) {
  const found = objects.filter(
    (each) =>
      each.kind === kind &&
      (name === undefined || each.metadata.name === name) &&
      (namespace === undefined || each.metadata.namespace === namespace),
  );
  if (found.length !== 1) throw new Error(`expected one ${kind} ${name ?? ''}, found ${found.length}`);
  return found[0];
}

export const ofKind = (objects, kind) => objects.filter((each) => each.kind === kind);

export const templateOf = (workload) => (workload.spec.jobTemplate ?? workload).spec.template;

export const containerOf = (workload) => templateOf(workload).spec.containers[0];

export const envOf = (workload) =>
  Object.fromEntries((containerOf(workload).env ?? []).map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));

/** Renders without printing warnings. */
export const rendered = (install) => render(install, { onWarning() {} });

export function warningsOf(install) {
  const warnings = [];
  render(install, { onWarning: (warning) => warnings.push(warning) });
  return warnings;
}

/** The message of the error that rendering gives. */
export function errorOf(install) {
  try {
    rendered(install);
  } catch (error) {
    return error.message;
  }
  throw new Error('expected an error, but it rendered');
}
