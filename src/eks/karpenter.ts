import type { PolicyDocument } from "../iam/policy.ts";
import { policyOf } from "../iam/policy.ts";
import type { JsonObject } from "../values/json.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import type { ImageFamily } from "./images.ts";
import { amiFamilyOf, imageAlias } from "./images.ts";
import type { Placement } from "./pools.ts";
import { selectorsOf } from "./pools.ts";
import type { Tags } from "./tags.ts";
import type { Disk } from "./volumes.ts";

export const EC2_NODE_CLASS = { apiVersion: "karpenter.k8s.aws/v1", kind: "EC2NodeClass" } as const;
export const KARPENTER_LABELS = "karpenter.k8s.aws";

/** What the controller must hear of before an instance goes, by the name of its rule. */
export const INTERRUPTIONS: Readonly<Record<string, { readonly source: string; readonly type: string }>> = {
  health: { source: "aws.health", type: "AWS Health Event" },
  spot: { source: "aws.ec2", type: "EC2 Spot Instance Interruption Warning" },
  rebalance: { source: "aws.ec2", type: "EC2 Instance Rebalance Recommendation" },
  state: { source: "aws.ec2", type: "EC2 Instance State-change Notification" },
  reservation: { source: "aws.ec2", type: "EC2 Capacity Reservation Instance Interruption Warning" },
};

/** A notice is of no use once its instance has gone. */
export const QUEUE_RETENTION_SECONDS = 300;

/** Whoever can send to the queue can have nodes drained, so only the cluster's own rules may. */
export function queuePolicy(queueArn: string, ruleArns: readonly string[]): PolicyDocument {
  return policyOf([
    {
      Effect: "Allow",
      Principal: { Service: "events.amazonaws.com" },
      Action: "sqs:SendMessage",
      Resource: queueArn,
      Condition: { ArnEquals: { "aws:SourceArn": ruleArns } },
    },
    {
      Effect: "Deny",
      Principal: "*",
      Action: "sqs:*",
      Resource: queueArn,
      Condition: { Bool: { "aws:SecureTransport": "false" } },
    },
  ]);
}

/** The tags that the controller sets itself, and that a class may not. */
export function isKarpentersTag(key: string): boolean {
  return /^(kubernetes\.io\/cluster|karpenter\.sh\/node(pool|claim)$|karpenter\.k8s\.aws\/ec2nodeclass$|eks:eks-cluster-name$)/.test(
    key,
  );
}

/** The only fields of the kubelet's configuration that a class takes. */
export const CLASS_KUBELET_FIELDS: readonly string[] =
  `clusterDNS cpuCFSQuota evictionHard evictionMaxPodGracePeriod evictionSoft evictionSoftGracePeriod
  imageGCHighThresholdPercent imageGCLowThresholdPercent kubeReserved maxPods podsPerCore systemReserved`.split(/\s+/);

/** A kubelet's configuration as the fields for a class, and the rest, which must travel in its user data. */
export function splitKubeletConfig(config: JsonObject = {}): Readonly<Record<"inClass" | "inUserData", JsonObject>> {
  const part = (isInClass: boolean): JsonObject =>
    Object.fromEntries(Object.entries(config).filter(([field]) => CLASS_KUBELET_FIELDS.includes(field) === isInClass));
  return { inClass: part(true), inUserData: part(false) };
}

export interface NodeClassSettings extends Placement {
  readonly name: string;
  /** With a role in its place the controller would make a profile, which needs a route to IAM and can outlive the cluster. */
  readonly instanceProfile: string;
  /** `alias` stands for a release that is not known yet. */
  readonly image: Readonly<{ family: ImageFamily; id?: string; release?: string; alias?: string }>;
  readonly disks: readonly Disk[];
  readonly metadataHopLimit: number;
  readonly monitoring: boolean;
  /** The fields of the kubelet's configuration. The controller must see them to know what fits on a node. */
  readonly kubelet: JsonObject;
  readonly userData?: string;
  readonly tags: Tags;
}

export function ec2NodeClass(settings: NodeClassSettings): KubeObject {
  const { name, instanceProfile, image, kubelet, userData, tags } = settings;
  const spec = {
    instanceProfile,
    ...(image.id && { amiFamily: amiFamilyOf(image.family) }),
    amiSelectorTerms: [image.id ? { id: image.id } : { alias: image.alias ?? imageAlias(image.family, image.release) }],
    ...selectorsOf(settings),
    blockDeviceMappings: settings.disks.map(mappingOf),
    metadataOptions: {
      httpEndpoint: "enabled",
      httpTokens: "required",
      httpPutResponseHopLimit: settings.metadataHopLimit,
    },
    ...(settings.monitoring && { detailedMonitoring: true }),
    ...(Object.keys(kubelet).length > 0 && { kubelet }),
    ...(userData && { userData }),
    tags,
  };
  return { ...EC2_NODE_CLASS, metadata: { name }, spec };
}

/** A class must give each disk a size. This is the controller's own for Bottlerocket's system disk. */
const SYSTEM_DISK_SIZE = 4;

function mappingOf({ device, size = SYSTEM_DISK_SIZE, type, iops, throughput, key }: Disk): JsonObject {
  const ebs = {
    volumeSize: `${size}Gi`,
    volumeType: type,
    ...(iops && { iops }),
    ...(throughput && { throughput }),
    encrypted: true,
    ...(key && { kmsKeyID: key }),
    deleteOnTermination: true,
  };
  return { deviceName: device, ebs };
}

/** No spot instance launches without this service's role in the account, and Karpenter's own role may not make it. */
export const SPOT_SERVICE = "spot.amazonaws.com";
