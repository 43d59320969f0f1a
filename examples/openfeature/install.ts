import { openFeature, type OpenFeatureSettings } from 'operator-constructs/openfeature';

/** A platform team's OpenFeature operator. Its labels and pull secrets also reach flagd-proxy and each Flagd. */
export default (settings?: OpenFeatureSettings) =>
  openFeature({
    labels: { team: 'platform' },
    annotations: { 'example.com/owner': 'platform' },
    imagePullSecrets: ['mirror', 'vendor'],
    ...settings,
  });
