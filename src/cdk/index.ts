export type { AnyCluster, ICluster } from "./any-cluster.ts";
export { Autoscaler, type AutoscalerProps } from "./autoscaler.ts";
export { Cluster } from "./cluster.ts";
export type { AddonOptions, ClusterAttributes, ClusterProps, LogOptions, ProxyOptions } from "./cluster-props.ts";
export type { ChartProps, ControllerProps, Zones } from "./controller-props.ts";
export {
  CertManager,
  type CertManagerProps,
  ExternalDns,
  type ExternalDnsProps,
  ExternalSecrets,
  type ExternalSecretsProps,
  LoadBalancerController,
  MetricsServer,
} from "./controllers.ts";
export { EbsStorage, type EbsStorageProps } from "./ebs-storage.ts";
export { EfsStorage, type EfsStorageProps } from "./efs-storage.ts";
export { FargateProfile, type FargateProfileProps, type FargateSelector } from "./fargate-profile.ts";
export { Karpenter, type KarpenterProps } from "./karpenter.ts";
export { Manifest, type ManifestProps } from "./manifest.ts";
export { Nodes } from "./nodes.ts";
export type {
  DiskOptions,
  ImageFamily,
  NodesProps,
  RepairOptions,
  RollingUpdateOptions,
  SpotOptions,
} from "./nodes-props.ts";
export type {
  AutoModeOptions,
  AutoPoolOptions,
  BudgetOptions,
  DisruptionOptions,
  KarpenterPoolOptions,
  PoolOptions,
  RequirementOptions,
} from "./pool-props.ts";
export { ServiceAccount, type ServiceAccountProps } from "./service-account.ts";
export type { StorageProps } from "./storage-props.ts";
