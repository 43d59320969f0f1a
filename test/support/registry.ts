import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTool } from '../../lib/testing/tools';
import { docker, inTemporaryFolder, nodeImage } from './node-image';

/** A registry beside the cluster's node that demands a password, and serves `image` under every name and tag. */
export function createRegistry(cluster, image) {
  const name = `${cluster.name}-registry`;
  const valid = randomUUID();
  let host;
  return {
    get host() {
      return host;
    },

    async start() {
      const flags = [`--name=${name}`, '--network=kind', `--env=CREDENTIALS=puller:${valid}`, '--entrypoint=node'];
      docker('create', ...flags, nodeImage(), '/image/server.js');
      inTemporaryFolder((dir) => {
        mkdirSync(join(dir, 'image'));
        copyFileSync(join(__dirname, 'registry-server.js'), join(dir, 'image/server.js'));
        docker('cp', join(dir, 'image'), `${name}:/`);
        docker('save', '--output', join(dir, 'image.tar'), image);
        execFileSync('docker', ['cp', '-', `${name}:/image`], { input: readFileSync(join(dir, 'image.tar')) });
      });
      docker('start', name);
      await cluster.waitFor('the registry to listen', () => docker('logs', name).includes('listening'));
      host = `${docker('inspect', '--format={{.NetworkSettings.Networks.kind.IPAddress}}', name).trim()}:5000`;

      const [node, folder] = [`${cluster.name}-control-plane`, `/etc/containerd/certs.d/${host}`];
      docker('exec', node, 'mkdir', '-p', folder);
      runTool('docker', ['exec', '-i', node, 'tee', `${folder}/hosts.toml`], `[host."http://${host}"]\n`);
    },

    stop: () => docker('rm', '--force', name),

    pullSecret: (secretName, namespace, password = valid) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: secretName, namespace },
      type: 'kubernetes.io/dockerconfigjson',
      stringData: { '.dockerconfigjson': JSON.stringify({ auths: { [host]: { username: 'puller', password } } }) },
    }),
  };
}
