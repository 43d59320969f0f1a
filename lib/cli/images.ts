import { fieldRules, wellTyped } from '../checks/structure';
import { Secrets } from '../compare/secrets';
import { groupOf, idOf } from '../manifests/object';
import { templateKeys } from '../manifests/workloads';
import { fromManifests } from '../release/from-manifests';
import { ProblemsError } from '../values/problem';
import { choice, defineCommand } from './command';
import { readManifests } from './inputs';
import { printable } from './output';

export const command = defineCommand({
  help: `Usage: operator-constructs images PATH... [FLAG...]

Lists each image once, sorted: those of containers, and those that flags, variables and custom resources hand to an
operator to launch. A PATH is a file, a folder, or - for standard input.

Flags:
  --format text|json   One image on each line, or an array (default: text)

Exit status: 0 listed, 2 could not run.

Examples:
  operator-constructs images release.yaml
  helm template widgets ./chart | operator-constructs images - --format json
`,
  options: { format: { type: 'string', default: 'text' } },
  run({ values, positionals }, terminal) {
    const format = choice('--format', values.format, ['text', 'json']);
    const { objects, faults } = wellTyped(readManifests(positionals));
    // A list that lacks an image would only show when a pod fails to pull it.
    const problems = faults
      .filter(
        ({ rule, hit }) =>
          rule === fieldRules.malformed && templateKeys(groupOf(hit.object.apiVersion), hit.object.kind),
      )
      .map(({ hit }) => ({ path: `${idOf(hit.object)} ${hit.path}`, message: hit.message }));
    if (problems.length > 0) throw new ProblemsError('the input', problems);
    // A Secret that a custom resource wraps may have a key that looks like an image's.
    const secrets = new Secrets([]);
    const { images } = fromManifests(objects.map((object) => secrets.conceal(object)))();
    const lines = images.map((image) => `${printable(image)}\n`);
    terminal.out(format === 'json' ? `${JSON.stringify(images, null, 2)}\n` : lines.join(''));
    return 0;
  },
});
