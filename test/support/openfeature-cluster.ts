import { cluster } from './kind';
import { SYNC } from './openfeature';

export const asList = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

/** Deletes an install with its CRDs, and leaves its Namespace. */
export function uninstall({ objects }) {
  cluster.kubectl(['delete', '--ignore-not-found', '-f-'], asList(objects.filter(({ kind }) => kind !== 'Namespace')));
}

export const subjectNames = () => (cluster.get('clusterrolebinding', SYNC)[0].subjects ?? []).map(({ name }) => name);

/** Does what the operator does for a pod's account: reads the binding, appends, and updates the whole object. */
export function appendSubject(user, name) {
  const binding = JSON.parse(cluster.kubectl(['get', 'clusterrolebinding', SYNC, '-o', 'json', `--as=${user}`]));
  binding.subjects = [...(binding.subjects ?? []), { kind: 'ServiceAccount', name, namespace: 'apps' }];
  // With --raw, kubectl leaves the last-applied annotation alone, as the operator does.
  const url = `/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/${SYNC}`;
  cluster.kubectl(['replace', '--raw', `${url}?fieldManager=manager`, `--as=${user}`, '-f-'], JSON.stringify(binding));
}

/** The API server's answer for each verb on each `resource.group/name`. The operator's own kinds need no group. */
export function can(user, verbs, resources, namespace?) {
  const reviews = resources.split(' ').flatMap((text) => {
    const [, resource, group, name] = /^([^./]+)\.?([^/]*)\/?(.*)$/.exec(text);
    const own = /flag|inprocess/.test(resource) ? 'core.openfeature.dev' : group;
    return verbs.split(' ').map((verb) => ({
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec: { user, resourceAttributes: { verb, resource, group: own, name, namespace } },
    }));
  });
  const answers = cluster.kubectl(
    ['create', '--validate=false', '-o', 'jsonpath={.status.allowed} ', '-f-'],
    asList(reviews),
  );
  return answers
    .trim()
    .split(' ')
    .map((answer) => JSON.parse(answer));
}
