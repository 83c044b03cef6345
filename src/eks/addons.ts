export const CNI = "vpc-cni";
export const KUBE_PROXY = "kube-proxy";
export const COREDNS = "coredns";
export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";
export const EFS_DRIVER = "aws-efs-csi-driver";
export const EBS_DRIVER = "aws-ebs-csi-driver";

export const CORE_ADDONS: readonly string[] = [CNI, KUBE_PROXY, COREDNS];

export interface AddonTraits {
  /** `before`: nodes or other add-ons need it. `after`: it has a Deployment, so it is degraded until a node is there. */
  readonly order?: "before" | "after";
  /** Its controller runs on nodes that are tainted `CriticalAddonsOnly`. */
  readonly critical?: boolean;
  /** It has a DaemonSet. */
  readonly onEveryNode?: boolean;
  /** `namespace/name` of the ServiceAccount that gets a role through the add-on. */
  readonly serviceAccount?: string;
  /** Its workload in kube-system that calls AWS or the API's host, and so needs the proxy settings. */
  readonly proxied?: { readonly kind: "DaemonSet" | "Deployment"; readonly name: string };
}

const TRAITS: ReadonlyMap<string, AddonTraits> = new Map<string, AddonTraits>([
  [
    CNI,
    {
      order: "before",
      onEveryNode: true,
      serviceAccount: "kube-system/aws-node",
      proxied: { kind: "DaemonSet", name: "aws-node" },
    },
  ],
  [KUBE_PROXY, { order: "before", onEveryNode: true, proxied: { kind: "DaemonSet", name: "kube-proxy" } }],
  [
    POD_IDENTITY_AGENT,
    { order: "before", onEveryNode: true, proxied: { kind: "DaemonSet", name: POD_IDENTITY_AGENT } },
  ],
  [COREDNS, { order: "after", critical: true }],
  [
    EFS_DRIVER,
    {
      order: "after",
      critical: true,
      onEveryNode: true,
      serviceAccount: "kube-system/efs-csi-controller-sa",
      proxied: { kind: "Deployment", name: "efs-csi-controller" },
    },
  ],
  // Its health check calls EC2, so it gets the proxy through its own configuration: a later patch would come too late.
  [
    EBS_DRIVER,
    { order: "after", critical: true, onEveryNode: true, serviceAccount: "kube-system/ebs-csi-controller-sa" },
  ],
  ["metrics-server", { order: "after" }],
  ["snapshot-controller", { order: "after" }],
  ["kube-state-metrics", { order: "after" }],
  ["adot", { order: "after" }],
  ["cert-manager", { order: "after", serviceAccount: "cert-manager/cert-manager" }],
  ["external-dns", { order: "after", serviceAccount: "external-dns/external-dns" }],
  ["aws-mountpoint-s3-csi-driver", { order: "after", serviceAccount: "kube-system/s3-csi-driver-sa" }],
  ["amazon-cloudwatch-observability", { order: "after", serviceAccount: "amazon-cloudwatch/cloudwatch-agent" }],
]);

/** What Hawser knows of an add-on. Any other add-on works too, and comes after the nodes unless the spec says not. */
export function traitsOf(addon: string): AddonTraits {
  return TRAITS.get(addon) ?? {};
}
