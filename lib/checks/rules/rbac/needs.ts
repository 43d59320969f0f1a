import type { Kind } from '../../../manifests/kinds';
import type { ObjectSet } from '../../../manifests/object-set';
import type { Need } from '../../../rbac/derive';
import { APPLY_NAMESPACE, rightsOf } from '../../../rbac/evaluator';
import { describePermission, type Permission } from '../../../rbac/permission';
import { groupBy, memoize, unique } from '../../../values/json';
import { holderOf, maybeAllowed } from '../../graph/accounts';
import { few, podsByAccount } from '../../graph/pods';
import type { CheckContext, Hit } from '../../rule';

type Topic = 'finalizers' | 'status' | 'other';

function topicOf({ resource }: Permission): Topic {
  return resource.endsWith('/finalizers') ? 'finalizers' : resource.endsWith('/status') ? 'status' : 'other';
}

function isMet(set: ObjectSet, { account, permission }: Need): boolean {
  const rights = rightsOf(set, account);
  return rights.can(permission) || rights.can({ ...permission, namespace: APPLY_NAMESPACE });
}

const unmetIn = memoize((set: ObjectSet) =>
  memoize((needs: readonly Need[]) => needs.filter((need) => !isMet(set, need))),
);

/** One hit for each account and resource on which a known need is not met. */
export function unmet(set: ObjectSet, { needs }: CheckContext, topic: Topic): Hit[] {
  const open = needs ? unmetIn(set)(needs).filter(({ permission }) => topicOf(permission) === topic) : [];
  const groups = groupBy(open, ({ account, permission }) => JSON.stringify([account, { ...permission, verb: '' }]));
  return [...groups.values()].map((same) => {
    const { account, permission, because } = same[0] as Need;
    const rights = rightsOf(set, account);
    const verb = unique(same.map((need) => need.permission.verb)).join(', ');
    const where = permission.namespace || !rights.canSomewhere(permission) ? '' : ' in the whole cluster, for any name';
    const doubt = rights.might(permission) ? `, unless the role ${few(rights.unknownRoles)} allows it` : '';
    return {
      object: holderOf(set, account),
      path: '',
      level: doubt ? 'warning' : 'error',
      message: `may not ${describePermission({ ...permission, verb })}${where}${doubt}, but the operator ${because}`,
    };
  });
}

/** For each running account, the kinds here that it may update while no account may write their subresource. */
export function* unwritten(set: ObjectSet, subresource: string, candidates: readonly Kind[]) {
  const running = podsByAccount(set).map(([{ account }]) => account);
  const writers = (group: string, resource: string) =>
    running.filter((account) =>
      ['update', 'patch'].some((verb) => rightsOf(set, account).canSomewhere({ verb, group, resource })),
    );
  const gaps = candidates.flatMap(({ group, plural }) => {
    const resource = `${plural}/${subresource}`;
    const written = running.some((account) =>
      ['update', 'patch'].some((verb) => maybeAllowed(set, account, { verb, group, resource })),
    );
    return written ? [] : writers(group, plural).map((account) => ({ account, resource }));
  });
  for (const [account, found] of groupBy(gaps, ({ account }) => account)) {
    yield {
      object: holderOf(set, account),
      resources: few(
        found.map(({ resource }) => resource),
        8,
      ),
    };
  }
}
