import type { AnyCluster } from "./any-cluster.ts";

export interface StorageProps {
  readonly cluster: AnyCluster;
  /** The StorageClass's name. */
  readonly className: string;
  /**
   * Makes it the cluster's only default class.
   * @default false
   */
  readonly default?: boolean;
  /**
   * What happens to a volume when its claim is deleted.
   * @default "Delete"
   */
  readonly reclaimPolicy?: "Delete" | "Retain";
  /**
   * With `existing`, the CSI driver and its role are left to you.
   * @default "install"
   */
  readonly driver?: "install" | "existing";
}
