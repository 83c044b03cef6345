import type { AddonTraits } from "./addon-traits.ts";
import { CONTROLLERS } from "./controllers/index.ts";

export const CNI = "vpc-cni";
export const KUBE_PROXY = "kube-proxy";
export const CERT_MANAGER = "cert-manager";
export const CLOUDWATCH = "amazon-cloudwatch-observability";
export const EXTERNAL_DNS = "external-dns";

export const COREDNS = "coredns";
export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";
export const EFS_DRIVER = "aws-efs-csi-driver";
export const EBS_DRIVER = "aws-ebs-csi-driver";

export const CORE_ADDONS: readonly string[] = [CNI, KUBE_PROXY, COREDNS];

const TRAITS: ReadonlyMap<string, AddonTraits> = new Map<string, AddonTraits>([
  ...CONTROLLERS.flatMap(({ addon }) => (addon ? [[addon.name, addon] as const] : [])),
  [COREDNS, { order: "after", critical: true }],
  ["eks-node-monitoring-agent", { onEveryNode: true }],
  ["snapshot-controller", { order: "after" }],
  ["kube-state-metrics", { order: "after" }],
  ["adot", { order: "after", prerequisite: CERT_MANAGER }],
  ["aws-mountpoint-s3-csi-driver", { order: "after", serviceAccount: "kube-system/s3-csi-driver-sa" }],
  [CLOUDWATCH, { order: "after", serviceAccount: "amazon-cloudwatch/cloudwatch-agent" }],
  // These could take a role, but states hold their associations as resources of their own, which must not be replaced.
  ["aws-fsx-csi-driver", { order: "after", serviceAccount: "kube-system/fsx-csi-controller-sa", boundApart: true }],
  [
    "aws-network-flow-monitoring-agent",
    { serviceAccount: "amazon-network-flow-monitor/aws-network-flow-monitor-agent-service-account", boundApart: true },
  ],
  [
    "aws-privateca-connector-for-kubernetes",
    {
      order: "after",
      serviceAccount: "aws-privateca-issuer/aws-privateca-issuer",
      boundApart: true,
      prerequisite: CERT_MANAGER,
    },
  ],
]);

/** What Hawser knows of an add-on. Any other add-on works too, and comes after the nodes unless the spec says not. */
export function traitsOf(addon: string): AddonTraits {
  return TRAITS.get(addon) ?? {};
}
