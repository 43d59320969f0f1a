import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LocalWorkspace } from '@pulumi/pulumi/automation';
import { cluster } from '../support/kind';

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
