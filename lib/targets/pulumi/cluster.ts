import * as pulumi from '@pulumi/pulumi';
import type { Kind } from '../../manifests/kinds';
import type { KubeObject } from '../../manifests/object';
import { memoize } from '../../values/json';
import type { KubeResource } from './resource';

/** What a resource can wait for. Some resources are registered only once another one is there. */
export type Dependency = KubeResource | pulumi.Output<KubeResource[]>;

/** What the earlier components of a program have put in one cluster. */
export class Cluster {
  /** Each object, by its identity. */
  readonly objects = new Map<string, { readonly object: KubeObject; readonly resource: KubeResource }>();
  /** Each custom kind, by `group/Kind`, with the resources that finish the install that defines it. */
  readonly kinds = new Map<string, { readonly kind: Kind; readonly ready: readonly Dependency[] }>();
  /** For a custom resource, what waits for the objects that the operator makes for it. */
  readonly waits = new Map<KubeResource, pulumi.Output<KubeResource[]>>();
}

const clusterOf = memoize((_key: object) => new Cluster());

/**
 * The cluster of a provider. The default provider has no object, so the connection to the engine stands for it: one
 * process may run many programs, under mocks or the Automation API, and each has its own.
 */
export const clusterFor = (provider: pulumi.ProviderResource | undefined): Cluster =>
  clusterOf(provider ?? pulumi.runtime.getMonitor() ?? {});
