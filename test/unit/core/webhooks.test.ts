import { kinds } from 'operator-constructs';
import { selects } from '../../../lib/manifests/selectors';
import { containerOf, envOf, errorOf, get, ofKind, templateOf, warningsOf } from '../../support/objects';
import { CA, renderWidgets, Widget, widgets } from '../../support/widgets';

const webhooks = [{ mutates: Widget }, { validates: Widget }, { converts: Widget }];
const callers = (objects) =>
  ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'CustomResourceDefinition'].map((kind) =>
    get(objects, kind),
  );
const clientOf = (object) => (object.webhooks?.[0] ?? object.spec.conversion.webhook).clientConfig;
const volumeOf = (objects) => templateOf(get(objects, 'Deployment')).spec.volumes[0];

test("each webhook calls the one Service on controller-runtime's path", () => {
  const service = { name: 'widgets-webhook', namespace: 'ops', port: 443 };
  expect(callers(renderWidgets({ webhooks }, { namespace: 'ops' })).map(clientOf)).toEqual(
    ['/mutate-example-com-v1-widget', '/validate-example-com-v1-widget', '/convert'].map((path) => ({
      service: { ...service, path },
    })),
  );
});

test('the flag, container and Service follow a changed port', () => {
  const objects = renderWidgets({ webhooks, webhookServer: { flag: '--webhook-port' } }, { ports: { webhook: 8443 } });
  const { ports, args } = containerOf(get(objects, 'Deployment'));
  expect(ports.find(({ name }) => name === get(objects, 'Service').spec.ports[0].targetPort).containerPort).toBe(8443);
  expect(args).toEqual(['--webhook-port=8443']);
});

test('a port that the operator cannot be told is refused', () => {
  expect(errorOf(widgets({ webhooks })({ ports: { webhook: 8443 } }))).toMatch(
    /ports.webhook: got 8443.*always listens on 9443/,
  );
});

describe('certificates', () => {
  test('cert-manager gets a lasting CA and a short leaf, from which the CA is injected', () => {
    const objects = renderWidgets({ webhooks }, { namespace: 'ops' });
    const [ca, leaf] = ['widgets-ca', 'widgets-webhook'].map((name) => get(objects, 'Certificate', name).spec);
    expect(get(objects, 'Issuer', ca.issuerRef.name).spec).toEqual({ selfSigned: {} });
    expect(get(objects, 'Issuer', leaf.issuerRef.name).spec).toEqual({ ca: { secretName: ca.secretName } });
    expect([ca.privateKey.rotationPolicy, leaf.privateKey.rotationPolicy]).toEqual(['Never', 'Always']);
    expect(parseInt(ca.renewBefore)).toBeGreaterThan(parseInt(leaf.duration));
    expect(leaf.dnsNames).toEqual(['widgets-webhook.ops.svc', 'widgets-webhook.ops.svc.cluster.local']);
    expect(leaf).not.toHaveProperty('commonName');
    expect(volumeOf(objects).secret.secretName).toBe(leaf.secretName);
    for (const each of callers(objects))
      expect(each.metadata.annotations['cert-manager.io/inject-ca-from']).toBe('ops/widgets-webhook');
  });

  test("the user's issuer replaces the chain", () => {
    const issuer = { name: 'corp', kind: 'ClusterIssuer' };
    const objects = renderWidgets({ webhooks }, { certificate: { from: 'cert-manager', issuer } });
    expect(ofKind(objects, 'Issuer')).toEqual([]);
    expect(get(objects, 'Certificate').spec.issuerRef).toEqual(issuer);
  });

  test('on OpenShift the service CA is the default', () => {
    const objects = renderWidgets({ webhooks }, { platform: 'openshift' });
    expect(ofKind(objects, 'Certificate')).toEqual([]);
    expect(get(objects, 'Service').metadata.annotations['service.beta.openshift.io/serving-cert-secret-name']).toBe(
      volumeOf(objects).secret.secretName,
    );
    for (const each of callers(objects))
      expect(each.metadata.annotations['service.beta.openshift.io/inject-cabundle']).toBe('true');
  });

  test.each([CA, btoa(CA)])('a given Secret is mounted, and its CA is written encoded once', (caBundle) => {
    const objects = renderWidgets({ webhooks }, { certificate: { from: 'secret', secretName: 'tls', caBundle } });
    expect(volumeOf(objects).secret.secretName).toBe('tls');
    for (const each of callers(objects)) expect(clientOf(each).caBundle).toBe(btoa(CA));
  });

  test.each([
    ['Cg==', /holds no certificate/],
    [`${CA}-----BEGIN PRIVATE KEY-----\nhunter2`, /holds a private key/],
  ])('a placeholder or a key as the CA is refused and not shown', (caBundle, cause) => {
    const message = errorOf(widgets({ webhooks })({ certificate: { from: 'secret', secretName: 'tls', caBundle } }));
    expect(message).toMatch(cause);
    expect(message).not.toMatch(/hunter2|Cg==/);
  });

  test('an operator that issues its own gets an empty Secret, and rights on its own objects alone', () => {
    const objects = renderWidgets({ webhooks, webhookServer: { issuesCertificate: { secret: { env: 'SECRET' } } } });
    expect(Object.keys(get(objects, 'Secret'))).toEqual(['apiVersion', 'kind', 'metadata']);
    expect(envOf(get(objects, 'Deployment')).SECRET).toBe('widgets-webhook-tls');
    const rules = [...get(objects, 'ClusterRole').rules, ...get(objects, 'Role').rules];
    expect(rules.map(({ resourceNames }) => resourceNames)).toEqual([
      ['widgets'],
      ['widgets.example.com'],
      ['widgets-webhook-tls'],
    ]);
  });

  test('an operator that cannot issue its own is not asked to', () => {
    expect(errorOf(widgets({ webhooks })({ certificate: { from: 'operator' } }))).toMatch(/cannot issue its own/);
  });

  test.each(['cert-manager', 'openshift', 'operator'])(
    '%s: no caBundle is written, and two renders are equal',
    (from) => {
      const run = () =>
        JSON.stringify(
          renderWidgets({ webhooks, webhookServer: { issuesCertificate: {} } }, { certificate: { from } }),
        );
      expect(run()).not.toContain('caBundle');
      expect(run()).toBe(run());
    },
  );
});

describe('a pod webhook', () => {
  const matches = (objects, namespace, labels) => {
    const [{ namespaceSelector, objectSelector }] = get(objects, 'MutatingWebhookConfiguration').webhooks;
    return selects(namespaceSelector, { 'kubernetes.io/metadata.name': namespace }) && selects(objectSelector, labels);
  };
  const ownLabels = (objects) => templateOf(get(objects, 'Deployment')).metadata.labels;

  test("that fails closed matches other pods, but not its own or the system's", () => {
    const objects = renderWidgets({ webhooks: [{ mutates: kinds.Pod }] });
    expect(get(objects, 'MutatingWebhookConfiguration').webhooks[0]).toMatchObject({
      failurePolicy: 'Fail',
      rules: [{ operations: ['CREATE'] }],
    });
    expect(matches(objects, 'shop', ownLabels(objects))).toBe(true);
    expect(matches(objects, 'widgets-system', ownLabels(objects))).toBe(false);
    expect(matches(objects, 'kube-system', {})).toBe(false);
  });

  test.each([
    [{ spares: 'pods' }, {}],
    [{}, { watchNamespaces: ['widgets-system'] }],
  ])('can spare its own pods and still see their neighbours', (webhook, settings) => {
    const objects = renderWidgets({ webhooks: [{ mutates: kinds.Pod, ...webhook }] }, settings);
    expect(matches(objects, 'widgets-system', ownLabels(objects))).toBe(false);
    expect(matches(objects, 'widgets-system', { app: 'other' })).toBe(true);
  });

  test('given as wildcard rules spares its own pods too', () => {
    const objects = renderWidgets({
      webhooks: [{ mutates: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'] }], path: '/all' }],
    });
    expect(matches(objects, 'widgets-system', ownLabels(objects))).toBe(false);
  });

  test('that fails open spares nothing', () => {
    expect(
      matches(renderWidgets({ webhooks: [{ mutates: kinds.Pod, failurePolicy: 'Ignore' }] }), 'widgets-system', {}),
    ).toBe(true);
  });
});

test('converting a CRD that is managed elsewhere is reported', () => {
  expect(warningsOf(widgets({ webhooks })({ crds: 'existing' })).map(({ rule }) => rule)).toContain(
    'conversion-managed-elsewhere',
  );
});
