import { spawnSync } from 'node:child_process';
import { groupOf, identityOf, withNamespace, type KubeObject } from '../../manifests/object';
import { defined, groupBy } from '../../values/json';
import type { DriftOptions } from '../index';

/** kubectl failed as a whole. Its text may quote a Secret, so it is kept out of `message`, and out of any log. */
export class KubectlFailure extends Error {
  readonly #text: string;

  constructor(text: string) {
    super('kubectl failed');
    this.#text = text;
  }

  get text(): string {
    return this.#text;
  }
}

/** What the server would store, or its reason for refusing, in kubectl's unfiltered words. */
export type Outcome = { readonly stored: KubeObject } | { readonly refusal: string };

const ERROR_START = /^(?=Error from server|error: |The \S+ ".*" is invalid)/m;
const NO_SUCH_KIND = /no matches for kind "([^"]+)" in version "([^"]+)"/g;
const NO_DISCOVERY = /couldn't get current server API group list/;
const CONCERNS_ALL = /Unable to connect to the server|connection to the server .* was refused|You must be logged in/;

/** The objects in kubectl's output, which is one object, a List, or several objects one after another. */
function objectsIn(stdout: string): KubeObject[] {
  return stdout.split(/^(?=\{)/m).flatMap((text) => {
    if (!text.trim()) return [];
    let value: KubeObject;
    try {
      value = JSON.parse(text) as KubeObject;
    } catch {
      // The parser's message would quote the output.
      throw new Error('kubectl printed something other than JSON. Check which kubectl is on PATH.');
    }
    return value.kind === 'List' ? ((value.items ?? []) as KubeObject[]) : value;
  });
}

const reference = ({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): KubeObject => ({
  apiVersion,
  kind,
  metadata: defined({ name, namespace }),
});

const typeOf = ({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>) => `${apiVersion} ${kind}`;

/** As `--output name` prints it. */
function nameOf({ apiVersion, kind, metadata }: KubeObject): string {
  return `${[kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.')}/${metadata.name}`;
}

/** The user's kubectl, asked about many objects in each call. Objects travel by standard input, never by file. */
export class Kubectl {
  private readonly flags: string[];
  private readonly unknownTypes = new Set<string>();

  constructor({ kubeconfig, context }: DriftOptions) {
    this.flags = Object.entries(defined({ kubeconfig, context })).map(([flag, value]) => `--${flag}=${value}`);
  }

  private call(args: readonly string[], objects: readonly KubeObject[], output = 'json') {
    const input = objects.map((object) => JSON.stringify(object)).join('\n');
    const all = [...args, ...this.flags, '--filename=-', `--output=${output}`, '--show-managed-fields'];
    const { status, signal, stdout, stderr, error } = spawnSync('kubectl', all, {
      input,
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    if (code === 'ENOENT') throw new Error('kubectl is not on PATH. Install it: drift asks the cluster through it.');
    // One that fails early does not read its input, and has said why.
    if (error && code !== 'EPIPE') throw new Error(`kubectl could not run: ${error.message}`);
    if (signal) throw new Error(`kubectl was ended by ${signal}.`);
    const text = stderr.replace(/^Warning: .*\n/gm, '');
    if (status !== 0 && CONCERNS_ALL.test(text)) throw new KubectlFailure(text);
    return { ok: status === 0, stdout, stderr: text };
  }

  /** Whether `get` found that the cluster lacks this object's kind, in this version. */
  lacksKind(object: KubeObject): boolean {
    return this.unknownTypes.has(typeOf(object));
  }

  private fetch(objects: readonly KubeObject[]): KubeObject[] {
    const asked = objects.filter((object) => !this.lacksKind(object));
    if (asked.length === 0) return [];
    const { ok, stdout, stderr } = this.call(['get', '--ignore-not-found'], asked.map(reference));
    if (ok) return objectsIn(stdout);
    const known = this.unknownTypes.size;
    for (const [, kind = '', apiVersion = ''] of NO_DISCOVERY.test(stderr) ? [] : stderr.matchAll(NO_SUCH_KIND)) {
      // An aggregated API that is down has not lost its objects.
      if (!stderr.includes(`resource list for ${apiVersion}:`)) this.unknownTypes.add(typeOf({ apiVersion, kind }));
    }
    if (this.unknownTypes.size === known) throw new KubectlFailure(stderr);
    return this.fetch(asked);
  }

  /** The live version of each object that has one. */
  get(objects: readonly KubeObject[]): Map<KubeObject, KubeObject> {
    const found = new Map<KubeObject, KubeObject>();
    // Only kubectl knows where objects without a namespace go, so they are asked for apart, and told by name.
    for (const [placed, group] of groupBy(objects, ({ metadata }) => !!metadata.namespace)) {
      const anywhere = (object: KubeObject) => identityOf(withNamespace(object, undefined));
      const live = new Map(this.fetch(group).map((each) => [placed ? identityOf(each) : anywhere(each), each]));
      for (const object of group) {
        const match = live.get(identityOf(object)) ?? live.get(anywhere(object));
        if (match) found.set(object, match);
      }
    }
    return found;
  }

  /** What a dry run of `args` gives for each object, in order. The objects exist, and name their namespace. */
  private dryRun(args: readonly string[], objects: readonly KubeObject[]): Outcome[] {
    if (objects.length === 0) return [];
    const command = [...args, '--dry-run=server', '--field-manager=operator-constructs-drift'];
    const { ok, stdout, stderr } = this.call(command, objects);
    if (ok) {
      const stored = new Map(objectsIn(stdout).map((each) => [identityOf(each), each]));
      return objects.map((object) => {
        const match = stored.get(identityOf(object));
        return match ? { stored: match } : { refusal: 'kubectl gave no answer for it' };
      });
    }
    if (objects.length === 1) return [{ refusal: stderr }];

    // With any refusal, `apply` prints no JSON at all, but it does print the names of those that passed.
    const named = this.call(command, objects, 'name');
    const passed = groupBy(named.stdout.split('\n'), (line) => line);
    const byName = groupBy(objects, nameOf);
    const share = (object: KubeObject) =>
      (passed.get(nameOf(object))?.length ?? 0) / (byName.get(nameOf(object))?.length ?? 1);
    const [accepted, refused] = [1, 0].map((wanted) => objects.filter((object) => share(object) === wanted));
    const outcomes = new Map<KubeObject, Outcome>();
    const reasons = named.stderr.split(ERROR_START).filter((text) => ERROR_START.test(text));
    if (refused && reasons.length === refused.length) {
      refused.forEach((object, index) => outcomes.set(object, { refusal: reasons[index] ?? '' }));
    }
    if (accepted && accepted.length < objects.length) {
      this.dryRun(args, accepted).forEach((outcome, index) => outcomes.set(accepted[index] as KubeObject, outcome));
    }
    // Where a name or a reason could be either of two objects', halving tells them apart.
    const rest = objects.filter((object) => !outcomes.has(object));
    for (const half of [rest.slice(0, rest.length >> 1), rest.slice(rest.length >> 1)]) {
      this.dryRun(args, half).forEach((outcome, index) => outcomes.set(half[index] as KubeObject, outcome));
    }
    return objects.map((object) => outcomes.get(object) as Outcome);
  }

  /** What the server would store if each object were merged into its live version. */
  tryApply(objects: readonly KubeObject[]): Outcome[] {
    return this.dryRun(['apply', '--server-side', '--force-conflicts'], objects);
  }

  /** What the server would store if each object took the place of its live version. */
  tryReplace(objects: readonly KubeObject[]): Outcome[] {
    return this.dryRun(['replace'], objects);
  }
}
