// The release in BENCH_RELEASE as a Pulumi component, under mocks.
const pulumi = require('@pulumi/pulumi');
const { Operator } = require('operator-constructs/pulumi');

const mocks = { newResource: ({ name, inputs }) => ({ id: name, state: inputs }), call: ({ inputs }) => inputs };
pulumi.runtime.setMocks(mocks, 'bench', 'bench').then(() => new Operator('release', require('./loaded')()));
