import { bundle } from '../../examples/sample-operator/bundle';
import { IMAGE } from '../../examples/sample-operator/operator';
import { docker, inTemporaryFolder, nodeImage } from './node-image';

/** Builds the sample's image under its default name, and returns that name. */
export function buildSampleImage() {
  inTemporaryFolder((dir) => {
    bundle(dir);
    docker('build', '--build-arg', `BASE=${nodeImage()}`, '--tag', IMAGE, dir);
  });
  return IMAGE;
}

/** Puts the sample's image on the cluster's node. The settings that it then needs are none: the name is its default. */
export function loadSampleImage(cluster) {
  cluster.loadImage(buildSampleImage());
  return {};
}
