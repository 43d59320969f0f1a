import widgets from './operator';

export const widgetsInstall = widgets({
  labels: { team: 'platform' },
  annotations: { 'example.com/owner': 'platform' },
  imagePullSecrets: ['mirror', 'vendor'],
});
