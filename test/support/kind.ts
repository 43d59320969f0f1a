import { connect } from 'operator-constructs/testing';

/** The cluster that this run created. */
export const cluster = connect(process.env.TEST_KUBECONFIG);
