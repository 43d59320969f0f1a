import { withSyncOptions } from '../manifests/gitops';
import { kinds } from '../manifests/kinds';
import { makeObject, type KubeObject } from '../manifests/object';
import { suffixed } from '../manifests/syntax';
import type { ReadRule } from '../rbac/intent-shape';
import type { TextMap } from '../values/json';
import type { Feature } from './feature';
import { metadataFor, type Part } from './part';

/** A serving certificate, and what makes the API server trust it. */
export interface Trust extends Feature {
  /** For each object that has a `caBundle` to fill in. */
  readonly injection?: TextMap;
  readonly serviceAnnotations?: TextMap;
  readonly caBundle?: string;
}

/** The names of the objects that call the webhook server. */
export interface Callers {
  readonly mutating?: string;
  readonly validating?: string;
  readonly crds: readonly string[];
}

function mountOf(part: Part, secretName: string | undefined): Feature['mounts'] {
  const mountPath = part.definition.webhookServer?.certDir ?? '/tmp/k8s-webhook-server/serving-certs';
  const name = 'webhook-certs';
  return secretName === undefined
    ? [{ volume: { name, emptyDir: { medium: 'Memory' } }, mount: { mountPath } }]
    : [{ volume: { name, secret: { secretName } }, mount: { mountPath, readOnly: true } }];
}

function fromCertManager(part: Part, issuer: { name: string } | undefined): Trust {
  const { names, site } = part;
  const make = (kind: string, name: string, spec: object): KubeObject =>
    withSyncOptions(
      makeObject('cert-manager.io/v1', kind, metadataFor(part, name), { spec }),
      'SkipDryRunOnMissingResource=true',
    );
  const [root, ca] = [names.selfSignedIssuer, suffixed(part.base, 'ca')];
  // A self-signed leaf would replace its own trust anchor at each renewal. This CA keeps its key, and is renewed
  // earlier than any leaf that it has signed can expire.
  const chain = [
    make('Issuer', root, { selfSigned: {} }),
    make('Certificate', ca, {
      isCA: true,
      commonName: ca,
      secretName: ca,
      duration: '87600h',
      renewBefore: '8760h',
      privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Never' },
      issuerRef: { kind: 'Issuer', name: root },
    }),
    make('Issuer', ca, { ca: { secretName: ca } }),
  ];
  const host = `${names.webhookService}.${site.namespace}.svc`;
  const leaf = make('Certificate', names.certificate, {
    dnsNames: [host, `${host}.cluster.local`],
    secretName: names.certificateSecret,
    duration: '2160h',
    privateKey: { rotationPolicy: 'Always' },
    issuerRef: { kind: 'Issuer', ...(issuer ?? { name: ca }) },
  });
  return {
    objects: issuer ? [leaf] : [...chain, leaf],
    external: issuer && [`Issuer/${issuer.name}`, `ClusterIssuer/${issuer.name}`],
    mounts: mountOf(part, names.certificateSecret),
    injection: { 'cert-manager.io/inject-ca-from': `${site.namespace}/${names.certificate}` },
    prerequisites: [{ name: 'cert-manager', anyOf: [['certificates.cert-manager.io', 'issuers.cert-manager.io']] }],
  };
}

function fromOperator(part: Part, callers: Callers): Trust {
  const { names, site } = part;
  const issues = part.definition.webhookServer?.issuesCertificate;
  if (!issues) {
    site.place
      .at('certificate', 'from')
      .report('got "operator", but this operator cannot issue its own. Choose another source.');
  }
  const rules = (
    [
      [kinds.Secret, [names.certificateSecret]],
      [kinds.MutatingWebhookConfiguration, callers.mutating ? [callers.mutating] : []],
      [kinds.ValidatingWebhookConfiguration, callers.validating ? [callers.validating] : []],
      [kinds.CustomResourceDefinition, callers.crds],
    ] as const
  ).flatMap(([{ group, plural }, resourceNames]): ReadRule[] => {
    if (resourceNames.length === 0) return [];
    const rule = { apiGroups: [group], resources: [plural], in: 'own' as const };
    const write = { ...rule, resourceNames, verbs: ['get', 'list', 'watch', 'update', 'patch'] };
    return issues?.mountsSecret ? [write, { ...rule, verbs: ['list', 'watch'] }] : [write];
  });
  const told = [
    [issues?.secret, names.certificateSecret],
    [issues?.service, names.webhookService],
    [issues?.mutatingWebhooks, callers.mutating],
    [issues?.validatingWebhooks, callers.validating],
  ] as const;
  return {
    // With no `data` key, applying it again leaves what the operator wrote.
    objects: [makeObject('v1', 'Secret', metadataFor(part, names.certificateSecret))],
    mounts: mountOf(part, issues?.mountsSecret ? names.certificateSecret : undefined),
    rules,
    sends: told.flatMap(([channel, value]) => (channel && value ? { channel, value, setting: 'certificate' } : [])),
  };
}

export function trustFor(part: Part, callers: Callers): Trust {
  const { settings } = part.site;
  const server = part.definition.webhookServer;
  const usual = server?.issuesCertificate
    ? 'operator'
    : settings.platform === 'openshift'
      ? 'openshift'
      : 'cert-manager';
  const source = settings.certificate ?? server?.certificate ?? { from: usual };
  switch (source.from) {
    case 'cert-manager':
      return fromCertManager(part, 'issuer' in source ? source.issuer : undefined);
    case 'operator':
      return fromOperator(part, callers);
    case 'openshift':
      return {
        mounts: mountOf(part, part.names.certificateSecret),
        serviceAnnotations: { 'service.beta.openshift.io/serving-cert-secret-name': part.names.certificateSecret },
        injection: { 'service.beta.openshift.io/inject-cabundle': 'true' },
      };
    case 'secret':
      return {
        mounts: mountOf(part, source.secretName),
        caBundle: source.caBundle,
        external: [`Secret/${source.secretName}`],
      };
  }
}
