// The runtime pod: what the operator launches for each Greeter.
import { createServer } from 'node:http';

createServer((_request, response) => response.end(process.env.MESSAGE)).listen(8080);

// A container's first process gets no default handler.
process.on('SIGTERM', () => process.exit());
