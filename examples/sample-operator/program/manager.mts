// The operator's process. Every replica serves the webhooks; only the leader reconciles.
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentPair } from './certificate.mjs';
import { messageOf } from './client.mjs';
import { startController } from './controller.mjs';
import { campaign, resign } from './lease.mjs';
import { options } from './options.mjs';
import { admit } from './webhooks.mjs';

const webhooks = createTlsServer(admit);

// The pair is read again and again, since a mounted one is renewed and a tool may wipe a caBundle.
async function serveWebhooks(): Promise<never> {
  for (; ; await sleep(webhooks.listening ? 5000 : 500)) {
    try {
      webhooks.setSecureContext(await currentPair());
      if (!webhooks.listening) webhooks.listen(options.webhookPort);
    } catch (error) {
      console.error(`certificate: ${messageOf(error)}`);
    }
  }
}

createServer((request, response) => {
  response.writeHead(request.url === '/readyz' && !webhooks.listening ? 503 : 200).end();
}).listen(options.healthPort);

void serveWebhooks();
if (options.leaderElect) void campaign(startController);
else startController();

process.on('SIGTERM', () => void resign().finally(() => process.exit()));
