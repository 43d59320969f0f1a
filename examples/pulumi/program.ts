import * as pulumi from '@pulumi/pulumi';
import { Operator, Resources } from 'operator-constructs/pulumi';
import sample, { greeter } from '../sample-operator/operator';

/** Installs the sample operator and one Greeter, and gives the stack's outputs. */
export function program() {
  const config = new pulumi.Config();

  const install = sample({
    namespace: config.get('namespace') ?? 'sample-system',
    imageRegistry: config.get('imageRegistry'),
    labels: { team: config.get('team') ?? 'platform' },
    // Any Output will do here, such as a role that another resource of the stack creates.
    annotations: { 'example.com/stack': pulumi.interpolate`${pulumi.getProject()}/${pulumi.getStack()}` },
  });
  const operator = new Operator('sample', install);

  // These wait for the operator that defines their kind, and are destroyed before it.
  const greeters = new Resources('greeters', [greeter('hello', 'default', { message: config.get('message') })], {
    readiness: install.readiness,
  });

  return {
    namespace: operator.namespace,
    account: operator.account.name,
    message: greeters.resource('Greeter', 'hello').spec.apply((spec) => spec?.message),
  };
}
