import { ApiException, KubeConfig } from '@kubernetes/client-node';

export const kubeConfig = new KubeConfig();
kubeConfig.loadFromCluster();

/** For `catch`: turns "not found" into `undefined`. */
export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ApiException && error.code === 404)) throw error;
}

/** The API server's own words, without the headers that the client adds. */
export function messageOf(error: unknown): string {
  if (!(error instanceof ApiException)) return String(error);
  try {
    const status = (typeof error.body === 'string' ? JSON.parse(error.body) : error.body) as { message: string };
    return status.message;
  } catch {
    return error.message;
  }
}
