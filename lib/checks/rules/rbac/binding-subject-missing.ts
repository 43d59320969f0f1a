import { kinds } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import { accountNamedBy, bindingsIn, bindingsOf, roleOf, rulesOf, type Binding } from '../../../rbac/evaluator';
import type { Account } from '../../../rbac/permission';
import { podsBeside } from '../../graph/pods';
import { elsewhere, isAbsent, qualified } from '../../graph/references';
import type { Rule } from '../../rule';

const isSystem = (namespace = '') => /^(kube|openshift)-/.test(namespace);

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
        const ours = !isSystem(namespace) && beside.some((pods) => pods.namespace === namespace);
        if (!misplaced && isSystem(namespace)) continue;
        // A binding that reaches none of the pods beside its subject was evidently meant for one of them.
        const useless =
          ours && !!context.whole && beside.every(({ account }) => leftOut(account)) && !grantsOnlyUrls(object, set);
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

// Such a role is for whoever scrapes the metrics.
function grantsOnlyUrls(binding: Binding, set: ObjectSet): boolean {
  const role = roleOf(binding, set);
  return !!role && rulesOf(role, set).every(({ nonResourceURLs }) => nonResourceURLs);
}
