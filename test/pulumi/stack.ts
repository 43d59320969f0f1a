import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LocalWorkspace } from '@pulumi/pulumi/automation';
import { grpcClientOptions } from '@pulumi/pulumi/runtime/settings';
import { cluster } from '../support/kind';

// The SDK never closes an inline program's connections. A later run that gets the port of a failed one would inherit its
// broken connection, and the SDK would then report an empty program, whose resources the engine deletes.
grpcClientOptions['grpc.use_local_subchannel_pool'] = 1;

const dir = mkdtempSync(join(tmpdir(), 'pulumi-'));

/** Deletes the state of this file's stacks. */
export const removeStacks = () => rmSync(dir, { recursive: true });

/** A stack of the real engine, with its state in a temporary folder and this run's cluster as the default one. */
export function createStack(name, program) {
  const workDir = join(dir, name);
  mkdirSync(workDir);
  const envVars = {
    KUBECONFIG: cluster.kubeconfig,
    PULUMI_BACKEND_URL: pathToFileURL(workDir).href,
    PULUMI_CONFIG_PASSPHRASE: 'test',
    PULUMI_SKIP_UPDATE_CHECK: 'true',
  };
  return LocalWorkspace.createStack(
    { projectName: 'test', stackName: name, program: async () => program() },
    { workDir, pulumiHome: join(dir, 'home'), envVars },
  );
}

/** The operations of a run other than `same`, with their counts. */
export function changesOf({ summary }) {
  const { same: _same, ...changes } = summary.resourceChanges;
  return changes;
}

export const live = (kind, name, namespace = 'default') =>
  JSON.parse(cluster.kubectl(['get', kind, name, '-n', namespace, '-o', 'json', '--ignore-not-found']) || 'null');
