// A read-only image registry that demands a password. It serves what `docker save` left in /image, under any name.
const { createHash } = require('node:crypto');
const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { Buffer } = require('node:buffer');

const OCI = 'application/vnd.oci.image';
const expected = `Basic ${Buffer.from(process.env.CREDENTIALS).toString('base64')}`;
const stored = new Map();

function store(mediaType, bytes) {
  const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
  stored.set(digest, { mediaType, bytes });
  return { mediaType, digest, size: bytes.length };
}

const read = (path) => readFileSync(`/image/${path}`);
const jsonBytes = (value) => Buffer.from(JSON.stringify(value));
const [saved] = JSON.parse(read('manifest.json'));
const layers = saved.Layers.map(read).map((bytes) =>
  store(`${OCI}.layer.v1.tar${bytes.readUInt16BE() === 0x1f8b ? '+gzip' : ''}`, bytes),
);

// Each tag is an image of its own, so that one pod's pull never stands in for another's.
function digestOf(tag) {
  const image = JSON.parse(read(saved.Config));
  const config = store(`${OCI}.config.v1+json`, jsonBytes({ ...image, config: { ...image.config, Labels: { tag } } }));
  const mediaType = `${OCI}.manifest.v1+json`;
  return store(mediaType, jsonBytes({ schemaVersion: 2, mediaType, config, layers })).digest;
}

createServer(({ url, headers }, response) => {
  if (headers.authorization !== expected) {
    return response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="test"' }).end();
  }
  const [, type, reference] = /^\/v2\/.+\/(manifests|blobs)\/([^/?]+)/.exec(url) ?? [];
  const digest = type === 'manifests' && !reference.includes(':') ? digestOf(reference) : reference;
  if (!stored.has(digest)) return response.writeHead(404).end();
  const { mediaType, bytes } = stored.get(digest);
  const sent = { 'Content-Type': mediaType, 'Content-Length': bytes.length, 'Docker-Content-Digest': digest };
  response.writeHead(200, sent).end(bytes);
}).listen(5000, () => console.log('listening'));
