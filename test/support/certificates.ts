import { KeyObject, webcrypto } from 'node:crypto';
import { BasicConstraintsExtension, SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509';

const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const newKeys = () => webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);

/** A new CA, and a serving certificate that it signed for `host`, all as PEM. */
export async function issueCertificate(host) {
  const [caKeys, keys] = [await newKeys(), await newKeys()];
  const common = {
    signingAlgorithm,
    notBefore: new Date(Date.now() - 3_600_000),
    issuer: 'CN=test CA',
    signingKey: caKeys.privateKey,
  };
  const sign = async (subject, { publicKey }, extension) =>
    (
      await X509CertificateGenerator.create({ ...common, subject, publicKey, extensions: [extension] }, webcrypto)
    ).toString('pem');
  return {
    ca: await sign(common.issuer, caKeys, new BasicConstraintsExtension(true)),
    cert: await sign('CN=webhook', keys, new SubjectAlternativeNameExtension([{ type: 'dns', value: host }])),
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
  };
}
