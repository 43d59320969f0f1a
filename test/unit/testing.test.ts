import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { kindOf, kinds } from 'operator-constructs';
import { assertCan, assertCannot, assertPodLabels, connect, createCluster } from 'operator-constructs/testing';
import sample, { Greeter } from '../../examples/sample-operator/operator';
import { finalFailure, goalsFor } from '../../lib/testing/readiness';
import { get, rendered } from '../support/objects';

const install = sample({ namespace: 'ops', labels: { team: 'platform' } });
const objects = rendered(install);

describe('assertions on rights', () => {
  const granted = { verb: 'update', kind: Greeter, subresource: 'finalizers' };
  const refused = { verb: 'delete', kind: kinds.Deployment };

  test.each([
    ['an install', install],
    ['rendered objects', objects],
  ])('pass and fail with the rights in %s', (_, given) => {
    assertCan(given, 'sample', granted);
    assertCannot(given, 'sample', refused);
    expect(() => assertCannot(given, 'sample', granted)).toThrow(
      'Account "sample" can update greeters/finalizers (sample.example.com).',
    );
    expect(() => assertCan(given, 'sample', refused)).toThrow('Account "sample" cannot delete deployments (apps).');
  });

  test('a right for one name in one namespace is neither "can" nor "cannot" in general', () => {
    const request = { verb: 'get', kind: kinds.Secret };
    expect(() => assertCan(objects, 'sample', request)).toThrow('except in some namespaces or for some names');
    expect(() => assertCannot(objects, 'sample', request)).toThrow('can get secrets');
    expect(() => assertCannot(objects, 'sample', { ...request, namespace: 'ops' })).toThrow(
      'named sample-webhook-tls in ops',
    );
    assertCan(objects, 'sample', { ...request, namespace: 'ops', name: 'sample-webhook-tls' });
    assertCannot(objects, 'sample', { ...request, namespace: 'other' });
    assertCannot(objects, 'sample', { ...request, name: 'other' });
  });

  test('a URL can be asked for', () => {
    const role = get(objects, 'ClusterRole', 'sample');
    const changed = objects.with(objects.indexOf(role), {
      ...role,
      rules: [{ nonResourceURLs: ['/logs/*'], verbs: ['get'] }],
    });
    assertCan(changed, 'sample', { verb: 'get', url: '/logs/a' });
    expect(() => assertCan(changed, 'sample', { verb: 'get', url: '/metrics' })).toThrow('cannot get /metrics');
  });

  test.each([
    ['a misspelt account', 'sampel', refused, 'no account "sampel". Did you mean "sample"?'],
    ['an account in another namespace', { name: 'sample', namespace: 'dev' }, refused, 'no account "sample" in dev'],
    ['a verb in capitals', 'sample', { ...refused, verb: 'GET' }, 'verbs are lower case'],
    ['a kind given as text', 'sample', { verb: 'get', kind: 'Secret' }, 'which is no kind'],
    ['an unknown key', 'sample', { ...refused, subResource: 'scale' }, 'Did you mean "subresource"?'],
  ])('%s does not pass for "cannot"', (_, account, request, message) => {
    expect(() => assertCannot(objects, account, request)).toThrow(message);
  });

  test('a bound role that the objects do not hold leaves "cannot" open', () => {
    const binding = get(objects, 'ClusterRoleBinding', 'sample');
    const more = [
      ...objects,
      { ...binding, metadata: { name: 'more' }, roleRef: { ...binding.roleRef, name: 'edit' } },
    ];
    expect(() => assertCannot(more, 'sample', refused)).toThrow('it is bound to edit, which these objects do not hold');
  });

  test('an account name that two namespaces hold needs its namespace', () => {
    const both = ['a', 'b'].map((namespace) => sample({ namespace, watchNamespaces: [namespace] }));
    const request = { verb: 'list', kind: Greeter, namespace: 'a' };
    expect(() => assertCan(both, 'sample', request)).toThrow('is in each of a, b');
    assertCan(both, { name: 'sample', namespace: 'a' }, request);
    assertCannot(both, { name: 'sample', namespace: 'b' }, request);
  });
});

describe('the assertion on pod labels', () => {
  test('names each pod template that lacks a label or has another value', () => {
    assertPodLabels(install, { team: 'platform' });
    const uneven = sample({ labels: { team: 'platform' }, components: { preflight: { labels: { team: 'data' } } } });
    expect(() => assertPodLabels(uneven, { team: 'platform' })).toThrow(
      /labels:\n {2}Job\/sample-system\/sample-preflight-\w+: team is "data", and should be "platform"$/,
    );
    expect(() => assertPodLabels(objects, { constructor: '' })).toThrow(
      'Deployment/ops/sample: constructor is missing',
    );
  });

  test('fails if there is no pod to look at', () => {
    expect(() => assertPodLabels([Greeter], { team: 'platform' })).toThrow('no pod');
  });
});

describe('readiness', () => {
  const live = (apiVersion, kind, spec, status) => ({
    apiVersion,
    kind,
    metadata: { name: 'a', generation: 2 },
    spec,
    status,
  });
  const reasons = (object, rules = []) => goalsFor(object, rules).flatMap(({ test }) => test(object) || []);
  const full = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2, readyReplicas: 2 };
  const daemons = { observedGeneration: 2, desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1 };

  test.each([
    ['Deployment', full, { observedGeneration: 1 }, 'status.observedGeneration is 1, not 2'],
    ['Deployment', full, { replicas: 3 }, 'it wants 2 pods, and has 3 in all'],
    ['Deployment', full, { availableReplicas: undefined }, 'it wants 2 pods, and has 0 available'],
    ['StatefulSet', full, { updatedReplicas: 1 }, 'it wants 2 pods, and has 1 updated'],
    ['DaemonSet', daemons, { numberAvailable: 0 }, 'it wants 1 pods, and has 0 available'],
  ])('a %s is ready only once it has rolled out (%#)', (kind, status, change, reason) => {
    expect(reasons(live('apps/v1', kind, { replicas: 2 }, status))).toEqual([]);
    expect(reasons(live('apps/v1', kind, { replicas: 2 }, { ...status, ...change }))).toEqual([reason]);
  });

  test('a stated status field must have its value', () => {
    const rules = [{ kind: kindOf('example.com/v1', 'Policy'), status: { field: 'compliant', equals: 'Compliant' } }];
    expect(reasons(live('example.com/v1', 'Policy', {}, { compliant: 'Compliant' }), rules)).toEqual([]);
    expect(reasons(live('example.com/v1', 'Policy', {}, undefined), rules)).toEqual([
      'status.compliant is not set, not "Compliant"',
    ]);
    expect(reasons(live('example.org/v1', 'Policy', {}, undefined), rules)).toEqual([]);
  });

  test('only a Job fails for good', () => {
    const status = { conditions: [{ type: 'Failed', status: 'True', reason: 'DeadlineExceeded' }] };
    expect(finalFailure(live('batch/v1', 'Job', {}, status))).toBe('Failed is True: DeadlineExceeded');
    expect(finalFailure(live('example.com/v1', 'Job', {}, status))).toBeUndefined();
  });
});

describe('making a cluster', () => {
  let bin;
  beforeEach(() => {
    bin = mkdtempSync(join(tmpdir(), 'bin-'));
    jest.replaceProperty(process, 'env', { PATH: bin });
  });
  afterEach(() => {
    jest.restoreAllMocks();
    rmSync(bin, { recursive: true });
  });
  const provide = (tool, script) => writeFileSync(join(bin, tool), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

  test('names every missing tool, and where to get it', () => {
    expect(createCluster).toThrow(
      /docker is not on the PATH. Install it: https:.*\n {2}kind is not on the PATH. Install it: https:.*\n {2}kubectl is not/,
    );
  });

  test('says so if Docker is installed and not running', () => {
    provide('docker', 'echo no daemon >&2; exit 1');
    provide('kind', '');
    provide('kubectl', '');
    expect(createCluster).toThrow(
      /kubectl\.\n {2}docker does not work: no daemon\n {4}Start Docker, or install it: \S+$/,
    );
  });

  test.each([undefined, '', 'no-such-file'])(
    "connecting to %j is refused, and does not reach the user's cluster",
    (path) => {
      expect(() => connect(path)).toThrow('which is no file');
    },
  );
});
