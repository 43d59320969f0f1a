// release.js FILE DIR: load a release, add labels and annotations, check it and write it.
const { fromManifests, loadManifests, writeManifests } = require('operator-constructs');

const [file, dir] = process.argv.slice(2);
const settings = { labels: { team: 'platform' }, annotations: { 'example.com/owner': 'platform' } };
writeManifests(dir, { release: fromManifests(loadManifests(file))(settings) });
