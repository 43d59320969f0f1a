import certificates from './certificates';
import gitops from './gitops';
import objects from './objects';
import pods from './pods';
import rbac from './rbac';
import selectors from './selectors';
import webhooks from './webhooks';

/**
 * For each rule, changes to a sound release by what the rule makes of them: `error`, `warning`, `info` or `silent`.
 * `refused` is an error that the API server gives too, and `accepted` is silence about something that it takes. The
 * kind suite holds those two against a real server.
 */
export const cases = { ...objects, ...rbac, ...webhooks, ...certificates, ...selectors, ...pods, ...gitops };

/** Every case with one of these outcomes, as a row for `test.each`. */
export const casesThatAre = (...outcomes) =>
  Object.entries(cases).flatMap(([rule, groups]) =>
    outcomes.flatMap((outcome) =>
      Object.entries(groups[outcome] ?? {}).map(([name, edit]) => ({ rule, outcome, name, edit })),
    ),
  );
