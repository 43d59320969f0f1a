// A program whose late values are bad. Pulumi reports those as unhandled rejections, which end a Jest run, so this has
// a process of its own. It prints the errors of each case, and how many objects the case registered.
import * as pulumi from '@pulumi/pulumi';
import { Operator, Resources } from 'operator-constructs/pulumi';
import widgets from '../../examples/widgets/operator';

const { output, secret } = pulumi;
const quiet = { onWarning() {} };
const operator = (name, settings) => new Operator(name, widgets({ namespace: name, ...settings }), quiet);
const resources = (name, kind, body) =>
  new Resources(name, [{ apiVersion: 'v1', kind, ...body, metadata: { name, ...body.metadata } }], quiet);

const cases = {
  namespace: (name) => operator(name, { namespace: secret('Hunter_2') }),
  label: (name) => operator(name, { labels: { team: secret('hunter 2') } }),
  image: (name) => operator(name, { images: { agent: output('Hunter 2') } }),
  absent: (name) => operator(name, { annotations: { note: output(undefined) } }),
  stringified: (name) => resources(name, 'ConfigMap', { data: { a: output('a').apply(() => `${output('b')}`) } }),
  encoded: (name) => resources(name, 'Secret', { stringData: { a: output(undefined) } }),
  checked: (name) => resources(name, 'ConfigMap', { metadata: { labels: { a: output('not valid') } } }),
  hidden: (name) => resources(name, 'ConfigMap', { metadata: { labels: { a: secret('hunter 2') } } }),
};

async function main() {
  const report = {};
  let current;
  process.on(
    'unhandledRejection',
    (error) => current.errors.includes(error.message) || current.errors.push(error.message),
  );
  const newResource = ({ type, name, inputs }) => {
    if (type.startsWith('kubernetes:')) current.registered++;
    return { id: name, state: inputs };
  };
  for (const [name, program] of Object.entries(cases)) {
    report[name] = current = { errors: [], registered: 0 };
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) });
    program(name);
    await new Promise((resolve) => process.once('beforeExit', () => setImmediate(resolve)));
  }
  console.log(JSON.stringify(report));
}

void main();
