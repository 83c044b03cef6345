export { Autoscaler, type AutoscalerProps } from "./autoscaler.ts";
export { Cluster } from "./cluster.ts";
export type {
  AddonOptions,
  AnyCluster,
  ClusterAttributes,
  ClusterProps,
  ICluster,
  LogOptions,
  ProxyOptions,
} from "./cluster-props.ts";
export { EbsStorage, type EbsStorageProps } from "./ebs-storage.ts";
export { EfsStorage, type EfsStorageProps } from "./efs-storage.ts";
export { Nodes } from "./nodes.ts";
export type { DiskOptions, NodesProps, RollingUpdateOptions, SpotOptions } from "./nodes-props.ts";
export { ServiceAccount, type ServiceAccountProps } from "./service-account.ts";
export type { StorageProps } from "./storage-props.ts";
