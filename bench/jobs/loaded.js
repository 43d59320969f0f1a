// The operator in the file that BENCH_RELEASE names, as a module for `export`.
const { fromManifests, loadManifests } = require('operator-constructs');

module.exports = fromManifests(loadManifests(process.env.BENCH_RELEASE));
