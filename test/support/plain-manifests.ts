// Small plain manifests for the tests of diff, drift and the command line.

const RBAC = 'rbac.authorization.k8s.io';

export const object = (apiVersion, kind, name, namespace?, body = {}) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name, ...(namespace && { namespace }), ...body.metadata },
});

export const configMap = (name, namespace, data, more?) =>
  object('v1', 'ConfigMap', name, namespace, { data, ...more });

export const secret = (name, namespace, body) => object('v1', 'Secret', name, namespace, body);

export const base64 = (text) => Buffer.from(text).toString('base64');

export const podTemplate = (name, container?, pod?) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name: 'main', image: 'example.com/widgets:1', ...container }], ...pod },
});

/** With no replicas by default, so that nothing runs. */
export const deployment = (name, namespace, container?, pod?, spec?) =>
  object('apps/v1', 'Deployment', name, namespace, {
    spec: {
      replicas: 0,
      selector: { matchLabels: { app: name } },
      template: podTemplate(name, container, pod),
      ...spec,
    },
  });

export const job = (name, namespace, container?) =>
  object('batch/v1', 'Job', name, namespace, {
    spec: { parallelism: 0, template: podTemplate(name, container, { restartPolicy: 'Never' }) },
  });

export const service = (name, namespace, spec?) =>
  object('v1', 'Service', name, namespace, { spec: { ports: [{ name: 'https', port: 443 }], ...spec } });

export const rule = (group, resources, verbs, more?) => ({
  apiGroups: [group],
  resources: [resources].flat(),
  verbs: [verbs].flat(),
  ...more,
});

/** A Role, or without a namespace a ClusterRole. */
export const role = (name, namespace, rules, more?) =>
  object(`${RBAC}/v1`, namespace ? 'Role' : 'ClusterRole', name, namespace, { rules, ...more });

export const subject = (name, namespace) => ({ kind: 'ServiceAccount', name, namespace });

/** Binds a ClusterRole, in a namespace or in the whole cluster. */
export const binding = (name, namespace, roleName, subjects?) =>
  object(`${RBAC}/v1`, namespace ? 'RoleBinding' : 'ClusterRoleBinding', name, namespace, {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: roleName },
    ...(subjects && { subjects }),
  });

export const crdVersion = (name, more?, spec = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }) => ({
  name,
  served: true,
  storage: name === 'v1',
  subresources: { status: {} },
  schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
  ...more,
});

export const widgetCrd = (group, versions = [crdVersion('v1')], spec?) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, undefined, {
    spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions, ...spec },
  });

/** A deep copy that `change` has edited. */
export function edited(original, change) {
  const copy = JSON.parse(JSON.stringify(original));
  change(copy);
  return copy;
}

/** Findings in a form that is short to expect. */
export const brief = (findings) => findings.map(({ rule, object, path }) => `${rule} ${object} ${path}`.trim());
