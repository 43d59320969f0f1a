// The app that `npm run synth` runs: one file in dist/ for each example.
import { App, Chart } from 'cdk8s';
import { Operator } from 'operator-constructs/cdk8s';
import { examples } from './all';
import { openFeatureStory } from './openfeature/story';

const app = new App();
const { openfeature: _partOfTheStory, ...others } = examples;
for (const [name, install] of Object.entries(others)) new Operator(new Chart(app, name), 'operator', install);
openFeatureStory(app);
app.synth();
