import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { KubernetesObject } from '@kubernetes/client-node';
import { ADMITTED_BY, type GreeterSpec } from '../api.js';
import { options } from './options.mjs';

type Subject = KubernetesObject & { spec?: GreeterSpec };

const patched = (path: string, value: unknown) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: Buffer.from(JSON.stringify([{ op: 'add', path, value }])).toString('base64'),
});

const defaultGreeter = ({ metadata, spec }: Subject) =>
  patched('/spec', { message: `Hello from ${metadata?.name ?? 'a Greeter'}`, ...spec });

function validateGreeter({ metadata }: Subject) {
  if (/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(metadata?.name ?? '')) return { allowed: true };
  return { allowed: false, status: { message: "a Greeter's name must also be valid for a Service" } };
}

const markPod = ({ metadata }: Subject) =>
  patched('/metadata/annotations', { ...metadata?.annotations, [ADMITTED_BY]: options.pod });

// These are controller-runtime's paths, which the definition derives by default.
const HANDLERS = new Map<string, (object: Subject) => object>([
  ['/mutate-sample-example-com-v1-greeter', defaultGreeter],
  ['/validate-sample-example-com-v1-greeter', validateGreeter],
  ['/mutate--v1-pod', markPod],
]);

/** Answers one AdmissionReview. */
export async function admit(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const handler = HANDLERS.get(request.url?.split('?')[0] ?? '');
  if (!handler) return void response.writeHead(404).end();
  try {
    const review = (await json(request)) as { request: { uid: string; object: Subject } };
    const answer = { uid: review.request.uid, ...handler(review.request.object) };
    response.setHeader('Content-Type', 'application/json');
    response.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: answer }));
  } catch {
    response.writeHead(400).end();
  }
}
