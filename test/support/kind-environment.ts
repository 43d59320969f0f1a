import { TestEnvironment } from 'jest-environment-node';
import { connect } from '../../lib/testing';
import { DIAGNOSTICS_HEADING } from '../../lib/testing/diagnostics';

/** Prints pods, events and logs at the moment that a test or hook fails, before any clean-up removes them. */
export default class KindEnvironment extends TestEnvironment {
  handleTestEvent({ name, error, test }) {
    if (name !== 'test_fn_failure' && name !== 'hook_failure') return;
    if (String(error?.message).includes(DIAGNOSTICS_HEADING)) return;
    const report = connect(process.env.TEST_KUBECONFIG).diagnostics();
    process.stderr.write(`\nAfter the failure of "${test?.name ?? 'a hook'}":\n${report}\n\n`);
  }
}
