import type { NetworkInterface, SecurityGroup } from "@aws-sdk/client-ec2";

export type TagList = ReadonlyArray<{ readonly Key?: string; readonly Value?: string }>;

export interface Origin {
  readonly clusterName: string;
  /** What EKS itself made is left over only once the cluster is gone. */
  readonly clusterGone: boolean;
}

const CONTROLLER = "elbv2.k8s.aws/cluster";
const MADE_FOR = /^(kubernetes\.io\/service-name|(service|ingress|gateway)\.k8s\.aws(\.\w+)?\/stack)$/;

/** People put a cluster's tag on their own things too, so it also takes the tag that names a Service or an Ingress. */
export function isClusterBalancer(tags: TagList | undefined, { clusterName }: Origin): boolean {
  const inCluster = tagIn(tags, CONTROLLER) === clusterName || isOwned(tags, clusterName);
  return inCluster && (tags ?? []).some(({ Key = "" }) => MADE_FOR.test(Key));
}

export function isClusterGroup({ Tags, GroupName = "" }: SecurityGroup, origin: Origin): boolean {
  const { clusterName, clusterGone } = origin;
  if (tagIn(Tags, "aws:eks:cluster-name") === clusterName) return clusterGone;
  const sharedBackend =
    tagIn(Tags, CONTROLLER) === clusterName && tagIn(Tags, "elbv2.k8s.aws/resource") === "backend-sg";
  const classic = isOwned(Tags, clusterName) && GroupName.startsWith("k8s-elb-");
  return sharedBackend || classic || isClusterBalancer(Tags, origin);
}

/** The CNI tags an interface only if it was told the cluster's name. Otherwise the cluster's own group vouches for it. */
export function isClusterInterface(found: NetworkInterface, groups: readonly SecurityGroup[], origin: Origin): boolean {
  const { Status, TagSet, Description = "", Groups = [] } = found;
  if (Status !== "available") return false;
  const named = tagIn(TagSet, "cluster.k8s.amazonaws.com/name");
  if (named !== undefined) return named === origin.clusterName;
  if (Description === `Amazon EKS ${origin.clusterName}`) return origin.clusterGone;
  const clusterGroup = groups.find(({ Tags }) => tagIn(Tags, "aws:eks:cluster-name") === origin.clusterName);
  return /^aws-k8s-/i.test(Description) && Groups.some(({ GroupId }) => GroupId && GroupId === clusterGroup?.GroupId);
}

function isOwned(tags: TagList | undefined, clusterName: string): boolean {
  return tagIn(tags, `kubernetes.io/cluster/${clusterName}`) === "owned";
}

function tagIn(tags: TagList | undefined, key: string): string | undefined {
  return tags?.find(({ Key }) => Key === key)?.Value;
}
