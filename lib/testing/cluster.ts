import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** What a kubectl call gave. */
export interface KubectlResult {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** A kind cluster with a kubeconfig of its own. */
export interface Cluster {
  /** The path of its kubeconfig. */
  readonly kubeconfig: string;
  /** Runs kubectl and returns its output; throws if it fails. */
  kubectl(args: readonly string[], input?: string): string;
  /** Runs kubectl and returns what happened. */
  tryKubectl(args: readonly string[], input?: string): KubectlResult;
}

function run(command: string, args: readonly string[], input?: string): KubectlResult {
  const { status, stdout, stderr, error } = spawnSync(command, args, { input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (error) throw error;
  return { ok: status === 0, stdout, stderr };
}

function must(command: string, args: readonly string[], input?: string): string {
  const { ok, stdout, stderr } = run(command, args, input);
  if (!ok) throw new Error(`${command} ${args.join(' ')} failed:\n${stderr}`);
  return stdout;
}

/** A handle on the cluster of a kubeconfig that `createCluster` wrote. */
export function connect(kubeconfig: string): Cluster {
  return {
    kubeconfig,
    kubectl: (args, input) => must('kubectl', ['--kubeconfig', kubeconfig, ...args], input),
    tryKubectl: (args, input) => run('kubectl', ['--kubeconfig', kubeconfig, ...args], input),
  };
}

/** Creates a throw-away kind cluster that enforces owner-reference permissions, as OpenShift does. */
export function createCluster(): Cluster & { destroy(): void } {
  const dir = mkdtempSync(join(tmpdir(), 'kind-'));
  const [name, kubeconfig] = [`test-${dir.slice(-6).toLowerCase()}`, join(dir, 'kubeconfig')];
  const plugins = 'NodeRestriction,OwnerReferencesPermissionEnforcement';
  const patch = { kind: 'ClusterConfiguration', apiServer: { extraArgs: { 'enable-admission-plugins': plugins } } };
  const config = {
    kind: 'Cluster',
    apiVersion: 'kind.x-k8s.io/v1alpha4',
    kubeadmConfigPatches: [JSON.stringify(patch)],
  };
  const image = process.env.KIND_NODE_IMAGE ? ['--image', process.env.KIND_NODE_IMAGE] : [];
  const own = ['--name', name, '--kubeconfig', kubeconfig];
  must('kind', ['create', 'cluster', ...own, ...image, '--config', '-', '--wait', '120s'], JSON.stringify(config));
  return {
    ...connect(kubeconfig),
    destroy() {
      must('kind', ['delete', 'cluster', ...own]);
      rmSync(dir, { recursive: true });
    },
  };
}
