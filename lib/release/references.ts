import { mapWords, type TextVisitor } from '../manifests/texts';

/** A move of one release from its namespace to another. */
export interface Move {
  readonly from: string;
  readonly to: string;
  /** Whether `from` is a namespace such as `default`, where much lives that is not the release's. */
  readonly shared: boolean;
  /** Whether the release holds an object of this name in `from`, of the given kind or of any. */
  holds(name: string, kind?: string): boolean;
}

const NAMES_NAMESPACE = /namespace|(^|[-_.])ns:?$|^-n$|^matchNames$|metadata\.name:?$/i;
// Metrics, Vault and others have namespaces of their own.
const OTHER_SENSE = /metric|statsd|vault|temporal|containerd|prefix|label|selector/i;
// In a shared namespace, these may mean the place of users' workloads and not the operator's.
const MAY_MEAN_OTHERS = /watch|target|exclu|ignor|allow|den(y|ied)|namespaces/i;
const NAMES_OBJECT = /name|account|service|secret|config|issuer|cert|class|deployment/i;

function followDns(word: string, move: Move, unsure: () => void): string {
  const { from, to } = move;
  const host = new RegExp(`(?<![\\w-])([\\w*-]*)\\.${from}(\\.(?:svc|pod)(?![\\w-])|(?![\\w.-]))`, 'g');
  return word.replace(host, (whole, service: string, suffix: string, offset: number) => {
    // An empty name is what follows a variable, as in `$(SERVICE).old.svc`.
    const own = move.holds(service, 'Service') || (!!suffix && !move.shared && (service === '*' || service === ''));
    if (own) return `${service}.${to}${suffix}`;
    const isAddress =
      !!suffix || word.slice(0, offset).endsWith('://') || /^:\d/.test(word.slice(offset + whole.length));
    if (isAddress && !['kubernetes', 'kube-dns'].includes(service)) unsure();
    return whole;
  });
}

function followWord(word: string, keys: readonly string[], move: Move, unsure: () => void): string {
  const { from, to, shared } = move;
  const key = keys.find((each) => NAMES_NAMESPACE.test(each));
  if (word === from) {
    if (key !== undefined && !OTHER_SENSE.test(key) && !(shared && MAY_MEAN_OTHERS.test(key))) return to;
    const namesObject =
      key === undefined && keys.some((each) => NAMES_OBJECT.test(each) && !OTHER_SENSE.test(each)) && move.holds(word);
    // `default` is an everyday word, so only its key can make it a namespace.
    if (!namesObject && (key !== undefined || from !== 'default')) unsure();
    return word;
  }
  const account = new RegExp(`^(system:serviceaccounts?):${from}(?::(.*))?$`).exec(word);
  if (account && (!shared || move.holds(account[2] ?? '', 'ServiceAccount')))
    return word.replace(`:${from}`, () => `:${to}`);
  const [namespace, name = '', ...rest] = word.split('/');
  if (namespace === from && rest.length === 0 && !keys.some((each) => /image|repo/i.test(each))) {
    if (move.holds(name) || keys.some((each) => each.includes('inject-ca-from'))) return `${to}/${name}`;
    if (!name.includes(':')) unsure();
    return word;
  }
  if (account || new RegExp(`(namespaces?[/:]|/ns/)${from}(?![\\w.-])`).test(word)) unsure();
  return followDns(word, move, unsure);
}

/** Rewrites the references to the old namespace in free text, and tells `unsure` of each mention that may be one. */
export function followingText(move: Move, unsure: (path: string) => void): TextVisitor {
  return (text, name, path) => {
    if (!text.includes(move.from)) return text;
    return mapWords(text, name, (word, keys) =>
      word.includes(move.from) ? followWord(word, keys, move, () => unsure(path())) : word,
    );
  };
}
