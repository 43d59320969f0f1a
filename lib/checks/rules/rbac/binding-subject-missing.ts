import { kinds } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import {
  accountNamedBy,
  bindingsIn,
  bindingsOf,
  boundAccounts,
  roleOf,
  rulesOf,
  type Binding,
} from '../../../rbac/evaluator';
import type { Account } from '../../../rbac/permission';
import { memoize } from '../../../values/json';
import { podsBeside, podsIn } from '../../graph/pods';
import { elsewhere, isAbsent, qualified } from '../../graph/references';
import type { Rule } from '../../rule';

const isSystem = (namespace = '') => /^(kube|openshift)-/.test(namespace);

/** Whether the binding is for whoever scrapes the metrics, which is no part of the install. */
function isForScraper(binding: Binding, name: string, set: ObjectSet): boolean {
  const role = roleOf(binding, set);
  return (
    /^prometheus(-k8s)?$/.test(name) || (!!role && rulesOf(role, set).every(({ nonResourceURLs }) => nonResourceURLs))
  );
}

/** The namespaces that have pods. Where a workload names none, the bindings of its account tell where it goes. */
const homesIn = memoize((set: ObjectSet) => {
  const unplaced = new Set(podsIn(set).flatMap(({ namespace, account }) => (namespace ? [] : account.name)));
  const bound = boundAccounts(set).filter(({ name }) => unplaced.has(name));
  return new Set([...podsIn(set), ...bound].map(({ namespace }) => namespace));
});

export const bindingSubjectMissing: Rule = {
  id: 'binding-subject-missing',
  level: 'error',
  fix: "Mend the subject's name or namespace, or add the ServiceAccount. If it comes from elsewhere, waive this.",
  *check(set, context) {
    for (const object of bindingsIn(set)) {
      for (const [index, subject] of (object.subjects ?? []).entries()) {
        const { name, namespace } = accountNamedBy(subject, object) ?? { name: 'default' };
        if (name === 'default' || !isAbsent(set, context, kinds.ServiceAccount, name, namespace)) continue;
        const beside = podsBeside(set, namespace);
        // Then the account itself is what is missing, and another rule says so.
        if (beside.some(({ account }) => account.name === name)) continue;
        const leftOut = (account: Account) => !bindingsOf(set, account).includes(object);
        const twin = set.find(kinds.ServiceAccount, name);
        const misplaced = twin && leftOut({ name, namespace: twin.metadata.namespace });
        const ours = !isSystem(namespace) && homesIn(set).has(namespace);
        if (!misplaced && isSystem(namespace)) continue;
        // A binding with no other subject was evidently meant for one of the pods beside this one.
        const useless = ours && context.whole && object.subjects?.length === 1 && !isForScraper(object, name, set);
        yield {
          object,
          path: `subjects[${index}]`,
          level: misplaced || useless ? 'error' : ours && context.whole ? 'warning' : 'info',
          message: `binds the ServiceAccount ${qualified(name, namespace)}, which nothing here creates${elsewhere(set, kinds.ServiceAccount, name)}`,
        };
      }
    }
  },
};
