import { all, some, unknown } from "../../src/facts/index.ts";
import { allow, type Change, IAM, ISSUER, inline, NODE_ROW, type Parts, tcp } from "./healthy.ts";
import { addAutoMode, useIpv6 } from "./healthy-compute.ts";

/** A name, a change to the healthy cluster, and words of the finding or of the reason. */
type Case = [name: string, change: Change, says: string];

export interface Cases {
  errors?: Case[];
  warnings?: Case[];
  undecided?: Case[];
  /** Changes that look like the fault, and are not. */
  passes: [name: string, change: Change][];
}

const set = Object.assign;
const DENIED = unknown("The call was denied.");
const EXEMPT = ["169.254.169.254", "172.20.0.0/16", "10.0.0.0/16", ".eks.amazonaws.com"];
const entry = (name: string, more = {}) => ({
  id: `entry ${name}`,
  stage: "planned",
  principal: `${IAM}:role/${name}`,
  type: "EC2_LINUX",
  groups: [],
  policies: all([]),
  ...more,
});
const proxy = (p: Parts, more = {}) =>
  set(p.batch.userData, {
    proxy: { services: ["nodeadm", "containerd", "kubelet"], noProxy: EXEMPT, byScript: false, ...more },
  });
const crowdOut = (p: Parts, count: number) => {
  const node = (_, index) => ({ id: `Node ${index}`, name: `${index}`, labels: {}, taints: [], ready: true });
  const pod = { id: "pod", namespace: "kube-system", name: "coredns-1", serviceAccount: "coredns", labels: {} };
  const pods = all([{ ...pod, owner: "Deployment kube-system/coredns", shortage: "Too many pods" }]);
  set(p.facts, { nodes: all(Array.from({ length: count }, node)), pods });
};
const install = (p: Parts, name: string, more = {}) => {
  p.add("addons", { ...p.addon("coredns"), id: name, name, role: null, configuration: {}, ...more });
  for (const group of [p.system, p.batch]) set(group, { hopLimit: 1 });
};
const associate = (p: Parts, namespace: string, serviceAccount: string) =>
  p.add("podIdentities", { id: namespace, namespace, serviceAccount, role: `${IAM}:role/${namespace}` });
const trust = (p: Parts, Condition: object) => set(p.role("scaler").trust.Statement[0], { Condition });
const subject = (name: string) => ({ [`${ISSUER}:sub`]: `system:serviceaccount:${name}` });
const onlyFromCluster = (p: Parts, ...ranges: [number, number][]) => {
  const rules = ranges.map(([from, to]) => ({ protocol: "tcp", ports: { from, to }, peer: { group: "sg-eks" } }));
  const own = [
    { protocol: "all", peer: { group: "sg-batch" } },
    { protocol: "udp", ports: { from: 53, to: 53 }, peer: { group: "sg-eks" } },
  ];
  p.securityGroup("sg-batch").ingress = all([...own, ...rules]);
};
const endpoints = (p: Parts, ...services: string[]) => {
  p.routes.pop();
  const more = { privateDns: true, securityGroups: ["sg-eks"], routeTables: ["rtb-private"] };
  p.first("vpcs").endpoints = all(
    services.map((id) => ({
      id,
      service: `com.amazonaws.us-west-2.${id}`,
      type: id === "s3" ? "gateway" : "interface",
      ...more,
    })),
  );
};
const everyEndpoint = (p: Parts) => endpoints(p, "ec2", "ecr.api", "ecr.dkr", "s3", "eks-auth", "sts");
const unproxiedSecrets = (p: Parts) => {
  endpoints(p, "ec2", "ecr.api", "ecr.dkr", "s3", "eks-auth", "sts", "autoscaling", "eks", "elasticfilesystem");
  p.remove("nodeGroups", "system");
  proxy(p);
  const name = "external-secrets";
  const pods = { images: [`${name}:v2`], args: [], env: {}, serviceAccount: name };
  p.add("workloads", { id: name, kind: "Deployment", namespace: "secrets", name, ...pods });
};
const MIRRORED = "123456789012.dkr.ecr.us-west-2.amazonaws.com/cluster-autoscaler:v1.35.0";
const onNodeRole = (p: Parts) => {
  p.remove("podIdentities", "efs");
  for (const name of ["system", "batch"])
    p.role(name).policies.items.push(inline(allow("elasticfilesystem:*", "ec2:*")));
};
const publicOnly = (p: Parts, range: string) =>
  set(p.cluster, { privateAccess: false, publicAccess: true, publicAccessCidrs: [range] });
const taintAll = (p: Parts, key: string) =>
  [p.system, p.batch].map((group) => set(group, { taints: [{ key, effect: "NoSchedule" }] }));
const pod = (injectedRole: string | null) => ({
  id: "pod",
  name: "scaler-1",
  namespace: "kube-system",
  serviceAccount: "scaler",
  labels: {},
  injectedRole,
  injectedPodIdentity: false,
});

const bind = (p: Parts, more: object) =>
  p.add("volumes", { id: "v", claim: "shop/files", driver: "efs.csi.aws.com", ...more });

const times = <T>(count: number, make: (name: string, n: number) => T) =>
  Array.from({ length: count }, (_, n) => make(`n${n}`, n));
const addManaged = (p: Parts, count: number) =>
  p.add("nodeGroups", ...times(count, (id) => ({ ...p.system, id, name: id })));
const profile = (id: string, selectors: number) => ({
  id,
  name: id,
  stage: "planned",
  waitsFor: all(["aws-auth"]),
  selectors: times(selectors, (namespace) => ({ namespace, labels: {} })),
});

const running = (p: Parts, status: string) => [
  set(p.facts, { readAt: new Date(0) }),
  set(p.scaler, { replicas: 0 }),
  set(p.addon("coredns"), { health: { status, issues: [] } }),
];

export const CASES: Record<string, Cases> = {
  "access-entry-conflict": {
    errors: [
      ["two entries", (p) => p.add("accessEntries", entry("admin", { type: "STANDARD" })), "same principal"],
      ["a managed group's role", (p) => p.add("accessEntries", entry("system")), "when it creates system"],
      [
        "the creator",
        (p) => set(p.cluster, { creatorIsAdmin: true, creator: `${IAM}:role/admin` }),
        "creates the cluster",
      ],
      [
        "a node entry with a policy",
        (p) => p.add("accessEntries", entry("batch", { policies: p.first("accessEntries").policies })),
        "cannot have",
      ],
    ],
    passes: [["a self-managed group's role", (p) => p.add("accessEntries", entry("batch"))]],
  },
  "addon-cannot-schedule": {
    errors: [
      [
        "nodes that wait for it",
        (p) => [p.system, p.batch].map((group) => group.waitsFor.items.push("coredns")),
        "waits for it",
      ],
      ["tainted nodes", (p) => taintAll(p, "gpu"), "the taint gpu"],
      ["full nodes", (p) => [crowdOut(p, 4), p.remove("workloads", p.scaler.id)], "Too many pods"],
    ],
    warnings: [
      ["full nodes that the autoscaler may add to", (p) => crowdOut(p, 4), "Too many pods"],
      ["full nodes, with more to come", (p) => [crowdOut(p, 1), p.remove("workloads", p.scaler.id)], "Too many pods"],
    ],
    passes: [
      ["a taint that it tolerates", (p) => taintAll(p, "CriticalAddonsOnly")],
      ["Cilium's passing taint", (p) => taintAll(p, "node.cilium.io/agent-not-ready")],
      ["Auto Mode", (p) => [taintAll(p, "gpu"), addAutoMode(p)]],
    ],
    undecided: [
      [
        "Karpenter",
        (p) => [
          taintAll(p, "gpu"),
          p.add("workloads", { id: "k", kind: "Deployment", namespace: "k", name: "karpenter" }),
          set(p.facts, { nodePools: undefined }),
        ],
        "node pools",
      ],
    ],
  },
  "addon-incomplete": {
    errors: [["external-dns with no role", (p) => install(p, "external-dns"), "change records in Route 53"]],
    warnings: [
      [
        "external-dns with variables of its own",
        (p) => install(p, "external-dns", { configuration: { env: [] } }),
        "no role",
      ],
      ["CloudWatch with no role", (p) => install(p, "amazon-cloudwatch-observability"), "metrics, logs"],
      ["Mountpoint with no role", (p) => install(p, "aws-mountpoint-s3-csi-driver"), "mount buckets"],
      [
        "a role passed to cert-manager",
        (p) => install(p, "cert-manager", { role: `${IAM}:role/dns` }),
        "does nothing with",
      ],
      ["adot alone", (p) => install(p, "adot"), "needs cert-manager"],
    ],
    undecided: [["an unread role", (p) => install(p, "external-dns", { role: DENIED }), "denied"]],
    passes: [
      ["an association", (p) => [install(p, "external-dns"), associate(p, "external-dns", "external-dns")]],
      [
        "adot and cert-manager, each with a role",
        (p) => [
          [install(p, "cert-manager"), associate(p, "cert-manager", "cert-manager")],
          [install(p, "adot"), associate(p, "opentelemetry-operator-system", "collector")],
        ],
      ],
    ],
  },
  "api-endpoint-unreachable": {
    errors: [
      ["an allow-list without the NAT gateway", (p) => publicOnly(p, "203.0.113.0/24"), "198.51.100.7"],
      [
        "443 closed",
        (p) =>
          p.securityGroup("sg-eks").ingress.items.splice(1, 1, ...[53, 80, 8080].map((port) => tcp(port, "sg-batch")), {
            ...tcp(53, "sg-batch"),
            protocol: "udp",
          }),
        "TCP 443",
      ],
    ],
    passes: [["an allow-list with the NAT gateway", (p) => publicOnly(p, "198.51.100.0/24")]],
  },
  "autoscaler-tags-missing": {
    errors: [
      ["no discovery tag", (p) => set(p.batch, { scalingGroupTags: {} }), "k8s.io/cluster-autoscaler/shop"],
      [
        "size zero with no label tag",
        (p) => [set(p.batch.size, { min: 0, desired: 0 }), set(p.batch.userData.labels, { team: "a" })],
        "node-template/label/team",
      ],
    ],
    warnings: [["weights", (p) => set(p.batch.instanceTypes[0], { weight: 2 }), "weights"]],
    passes: [
      ["a group of fixed size", (p) => set(p.batch, { scalingGroupTags: {}, size: { min: 2, max: 2 } })],
      ["a listed group", (p) => [set(p.batch, { scalingGroupTags: {} }), p.scaler.args.push("--nodes=1:3:batch")]],
    ],
  },
  "aws-auth-malformed": {
    errors: [
      [
        "text that does not parse",
        (p) => set(p.awsAuth.mapRoles, { rows: [], syntaxError: "it is not a list" }),
        "Every row of mapRoles",
      ],
      ["a row with no ARN", (p) => set(p.rows[0], { arn: undefined }), "has no rolearn"],
      ["a node row without a group", (p) => set(p.rows[0], { groups: ["system:nodes"] }), "system:bootstrappers"],
    ],
    passes: [["a person's row", (p) => p.rows.push({ arn: `${IAM}:role/dev`, groups: [] })]],
  },
  "aws-auth-ownership": {
    errors: [
      ["a race with EKS", (p) => set(p.system, { waitsFor: all(["vpc-cni"]) }), "EKS also creates it"],
      ["two declarations", (p) => p.add("awsAuth", { ...p.awsAuth, id: "again" }), "created twice"],
      [
        "a patch that nothing makes",
        (p) => [p.remove("nodeGroups", "system"), set(p.awsAuth, { writes: "patch" })],
        "nothing makes it",
      ],
      ["a deletion", (p) => p.add("removals", { kind: "aws-auth", name: "aws-auth", action: "delete" }), "deletes it"],
      [
        "a rewrite that drops a node row",
        (p) => set(p.awsAuth, { writes: "apply", previous: { mapRoles: { rows: [p.rows.shift()] } } }),
        "role batch",
      ],
    ],
    warnings: [
      [
        "a dropped row that an entry replaces",
        (p) => [set(p.awsAuth, { writes: "patch" }), p.rows.pop()],
        "role system",
      ],
    ],
    passes: [["a patch with every row", (p) => set(p.awsAuth, { writes: "patch" })]],
  },
  "cluster-tag-on-two-sgs": {
    errors: [
      [
        "both tagged",
        (p) => [
          p.batch.securityGroups.push("sg-eks"),
          set(p.securityGroup("sg-batch").tags, { "kubernetes.io/cluster/shop": "owned" }),
        ],
        "sg-batch and sg-eks",
      ],
    ],
    passes: [["two groups and one tag", (p) => p.batch.securityGroups.push("sg-eks")]],
  },
  "cni-not-before-nodes": {
    errors: [
      ["no CNI", (p) => p.remove("addons", "vpc-cni"), "no CNI"],
      [
        "a CNI after the nodes",
        (p) => set(p.addon("vpc-cni"), { waitsFor: all(["system"]) }),
        "waits for node group system",
      ],
    ],
    passes: [
      ["the default add-ons", (p) => [p.remove("addons", "vpc-cni"), set(p.cluster, { defaultAddons: true })]],
      [
        "Cilium",
        (p) => [
          p.remove("addons", "vpc-cni"),
          p.add("workloads", { id: "c", kind: "DaemonSet", namespace: "kube-system", name: "cilium" }),
        ],
      ],
    ],
  },
  "control-plane-to-pod-blocked": {
    errors: [["10250 closed", (p) => onlyFromCluster(p, [0, 10249]), "TCP 10250"]],
    warnings: [
      [
        "a webhook's port closed on some nodes",
        (p) => [
          onlyFromCluster(p, [0, 8080], [10250, 10250]),
          p.add("webhooks", { id: "hook", podPort: 9443, optional: false }),
        ],
        "TCP 9443",
      ],
    ],
    passes: [["a range of ports", (p) => onlyFromCluster(p, [0, 65535])]],
    undecided: [
      [
        "unread rules",
        (p) => set(p.securityGroup("sg-batch"), { ingress: some([], "The call was denied.") }),
        "denied",
      ],
    ],
  },
  "destroy-orphans": {
    errors: [
      [
        "a cluster that is gone",
        (p) => [
          set(p.cluster, { missing: true }),
          p.add("leftovers", { id: "lb", kind: "load balancer", inUse: false }),
        ],
        "outlive",
      ],
    ],
    warnings: [
      ["no owner", (p) => p.add("leftovers", { id: "lb", kind: "load balancer", inUse: false }), "nothing owns it"],
    ],
    passes: [["one in use", (p) => p.add("leftovers", { id: "lb", kind: "load balancer", inUse: true })]],
  },
  "destructive-replace": {
    errors: [
      [
        "a replaced cluster",
        (p) => p.add("removals", { kind: "cluster", name: "shop", action: "replace", causes: ["role_arn"] }),
        "role_arn",
      ],
      [
        "a deleted file system",
        (p) => p.add("removals", { kind: "file system", name: "fs-1", action: "delete" }),
        "every file",
      ],
    ],
    passes: [["a plan that destroys nothing", () => {}]],
  },
  "drain-blocked": {
    errors: [
      [
        "a roll",
        (p) => [set(p.first("disruptionBudgets"), { maxUnavailable: 0 }), set(p.system, { rolling: true })],
        "system is about to roll",
      ],
    ],
    warnings: [
      [
        "no roll yet",
        (p) => set(p.first("disruptionBudgets"), { maxUnavailable: undefined, minAvailable: 1 }),
        "no eviction",
      ],
    ],
    passes: [
      [
        "a spare replica",
        (p) => [
          set(p.first("disruptionBudgets"), { maxUnavailable: undefined, minAvailable: 1 }),
          set(p.scaler, { replicas: 2 }),
          set(p.system, { rolling: true }),
        ],
      ],
    ],
  },
  "efs-unreachable": {
    errors: [
      ["2049 closed to one group", (p) => p.securityGroup("sg-efs").ingress.items.pop(), "batch cannot reach"],
      ["a zone with no target", (p) => p.first("fileSystems").mountTargets.items.pop(), "us-west-2b"],
    ],
    passes: [
      [
        "a target in another subnet of the zone",
        (p) => set(p.first("fileSystems").mountTargets.items[0], { subnet: "subnet-public" }),
      ],
    ],
  },
  "health-issue": {
    errors: [["a failed add-on", (p) => running(p, "CREATE_FAILED"), "reports it as CREATE_FAILED"]],
    warnings: [["a failed update", (p) => running(p, "UPDATE_FAILED"), "reports it as UPDATE_FAILED"]],
    passes: [["an update under way", (p) => running(p, "UPDATING")]],
  },
  "imds-hop-limit": {
    errors: [["the node's role behind one hop", onNodeRole, "its credentials"]],
    passes: [["two hops", (p) => [onNodeRole(p), set(p.system, { hopLimit: 2 }), set(p.batch, { hopLimit: 2 })]]],
  },
  "ip-exhaustion": {
    errors: [
      ["too many nodes", (p) => set(p.batch.size, { max: 500 }), "10060 addresses"],
      ["a service range in the VPC", (p) => p.first("vpcs").cidrs.items.push("172.20.0.0/20"), "overlaps"],
    ],
    passes: [["IPv6", (p) => [set(p.batch.size, { max: 500 }), useIpv6(p)]]],
  },
  "irsa-trust-mismatch": {
    errors: [
      ["another namespace", (p) => trust(p, { StringEquals: subject("default:scaler") }), "default:scaler"],
      ["a star under StringEquals", (p) => trust(p, { StringEquals: subject("kube-system:*") }), "literally"],
      [
        "a misspelt audience",
        (p) => trust(p, { StringEquals: { [`${ISSUER}:aud`]: "sts.amazon.com" } }),
        "audience sts.amazon.com",
      ],
      [
        "another issuer",
        (p) => trust(p, { StringEquals: { "other:sub": "system:serviceaccount:kube-system:scaler" } }),
        "not for the cluster's issuer",
      ],
      ["Pod Identity without TagSession", (p) => p.role("efs").trust.Statement[0].Action.pop(), "sts:TagSession"],
    ],
    passes: [["a star under StringLike", (p) => trust(p, { StringLike: subject("kube-system:*") })]],
    undecided: [["an unread policy", (p) => set(p.role("scaler"), { trust: DENIED }), "denied"]],
  },
  "k8s-provider-wiring": {
    errors: [
      ["a token for a new cluster", (p) => set(p.first("kubernetesProviders"), { staticToken: true }), "15 minutes"],
      [
        "an unknown host with objects",
        (p) => set(p.first("kubernetesProviders"), { objectsInState: 2 }),
        "2 of its objects",
      ],
    ],
    passes: [
      [
        "a known host with objects",
        (p) => set(p.first("kubernetesProviders"), { objectsInState: 2, hostPending: false }),
      ],
    ],
  },
  "kms-key-unusable": {
    errors: [
      [
        "another region",
        (p) => set(p.batch.volumeKeys[0], { key: "arn:aws:kms:eu-west-1:123456789012:key/k" }),
        "is in eu-west-1",
      ],
      ["the default policy", (p) => set(p.first("keys"), { policy: null }), "AWSServiceRoleForAutoScaling"],
      [
        "a log key that does not admit the service",
        (p) => set(p.cluster, { logKey: { key: p.first("keys").id } }),
        "logs.us-west-2.amazonaws.com",
      ],
      ["a disabled key", (p) => set(p.first("keys"), { enabled: false }), "disabled"],
    ],
    passes: [["AWS's own key", (p) => set(p.batch.volumeKeys[0], { key: "alias/aws/ebs" })]],
    undecided: [["an unread policy", (p) => set(p.first("keys"), { policy: DENIED }), "denied"]],
  },
  "launch-refused": {
    errors: [
      ["a quota", (p) => set(p.batch, { launchFailure: "more vCPU capacity than your current vCPU limit" }), "vCPU"],
      ["a spot quota", (p) => set(p.batch, { launchFailure: "Max spot instance count exceeded." }), "Max spot"],
    ],
    warnings: [["no capacity", (p) => set(p.batch, { launchFailure: "UnfulfillableCapacity" }), "Unfulfillable"]],
    passes: [["a group with all its instances", (p) => set(p.batch, { launchFailure: null })]],
    undecided: [["a denied look-up", (p) => set(p.batch, { launchFailure: DENIED }), "denied"]],
  },
  "no-admin-access": {
    errors: [
      ["no entry", (p) => p.remove("accessEntries", "admin"), "nobody else"],
      [
        "an administrator of one namespace",
        (p) => set(p.first("accessEntries").policies.items[0], { scope: "namespace" }),
        "nobody else",
      ],
    ],
    passes: [
      [
        "a row",
        (p) => [
          p.remove("accessEntries", "admin"),
          p.rows.push({ arn: `${IAM}:role/ops`, groups: ["system:masters"] }),
        ],
      ],
    ],
  },
  "no-egress-path": {
    errors: [
      ["no route", (p) => p.routes.pop(), "no default route"],
      ["a gateway with no public addresses", (p) => set(p.routes[0], { via: "internet" }), "no public address"],
      [
        "a NAT gateway in a private subnet",
        (p) => set(p.first("natGateways"), { subnet: "subnet-a" }),
        "no route to an internet gateway",
      ],
      ["endpoints without STS", (p) => endpoints(p, "ec2", "ecr.api", "ecr.dkr", "s3", "eks-auth"), "endpoint for sts"],
      [
        "unread user data, and a CNI with no proxy",
        (p) => [p.routes.pop(), p.remove("nodeGroups", "system"), set(p.batch, { userData: DENIED })],
        "no default route",
      ],
    ],
    warnings: [["endpoints alone, and a public image", everyEndpoint, "is in a public registry"]],
    passes: [
      ["a transit gateway", (p) => set(p.routes[0], { via: "transit" })],
      ["every endpoint, and a mirror", (p) => [everyEndpoint(p), set(p.first("workloads"), { images: [MIRRORED] })]],
    ],
  },
  "node-bootstrap-mismatch": {
    errors: [
      ["an AMI with no bootstrap", (p) => set(p.batch, { userData: null }), "has none"],
      [
        "bootstrap.sh on AL2023",
        (p) => set(p.batch.userData.bootstraps[0], { method: "bootstrap.sh" }),
        "does not work",
      ],
      ["another cluster's name", (p) => set(p.batch.userData.bootstraps[0], { clusterName: "old" }), "the name old"],
      ["no service range", (p) => set(p.batch.userData.bootstraps[0], { serviceCidr: undefined }), "without cidr"],
      ["undefined in a flag", (p) => p.batch.userData.kubeletFlags.push("--max-pods=undefined"), "--max-pods"],
      ["a reserved label", (p) => set(p.batch.userData.labels, { "node-role.kubernetes.io/batch": "" }), "may not set"],
      ["the wrong architecture", (p) => set(p.batch, { instanceTypes: [{ type: "m7g.large" }] }), "m7g.large"],
    ],
    passes: [["an endpoint spelt another way", (p) => set(p.cluster, { endpoint: "https://ABC.eks.amazonaws.com/" })]],
    undecided: [
      [
        "a script that may join the node",
        (p) => set(p.batch.userData, { bootstraps: [], opaque: true }),
        "cannot be followed",
      ],
    ],
  },
  "node-role-unmapped": {
    errors: [
      ["no row", (p) => p.rows.shift(), "no access entry and no row"],
      ["a row in API mode", (p) => set(p.cluster, { authenticationMode: "API" }), "ignores its row"],
      ["a STANDARD entry", (p) => p.add("accessEntries", entry("batch", { type: "STANDARD" })), "not for nodes"],
    ],
    passes: [["an entry", (p) => [p.rows.shift(), p.add("accessEntries", entry("batch"))]]],
    undecided: [
      ["unread entries", (p) => [p.rows.shift(), set(p.facts.accessEntries, { complete: DENIED })], "denied"],
    ],
  },
  "node-to-node-blocked": {
    errors: [["53 closed", (p) => onlyFromCluster(p, [54, 65535]), "DNS on TCP 53"]],
    warnings: [
      ["another port closed", (p) => onlyFromCluster(p, [53, 53], [1025, 65535]), "TCP 80"],
      [
        "53 closed where a taint keeps CoreDNS away",
        (p) => [onlyFromCluster(p, [1025, 65535]), set(p.batch, { taints: [{ key: "gpu", effect: "NoSchedule" }] })],
        "TCP 80",
      ],
    ],
    passes: [["one shared group", (p) => set(p.batch, { securityGroups: ["sg-eks"] })]],
  },
  "principal-arn-form": {
    errors: [
      ["a path in a row", (p) => set(p.rows[0], { arn: `${IAM}:role/team/batch` }), "has a path"],
      ["an instance profile", (p) => set(p.rows[0], { arn: `${IAM}:instance-profile/batch` }), "instance profile"],
      [
        "a session",
        (p) => set(p.first("accessEntries"), { principal: "arn:aws:sts::123456789012:assumed-role/admin/me" }),
        "STS session",
      ],
      ["a group", (p) => p.rows.push({ arn: `${IAM}:group/ops`, groups: [] }), "not a role or a user"],
      ["a placeholder", (p) => set(p.rows[0], { arn: "arn:aws:iam::<ACCOUNT>:role/batch" }), "not 12 digits"],
      ["an entry that lost its path", (p) => p.add("roles", { id: `${IAM}:role/team/admin` }), "lost its path"],
    ],
    passes: [
      ["both forms of a row", (p) => p.rows.push({ ...NODE_ROW, arn: `${IAM}:role/team/batch` })],
      [
        "EKS's own row, beside its entry",
        (p) => [p.rows.push({ ...NODE_ROW, arn: `${IAM}:role/team/web` }), p.add("accessEntries", entry("team/web"))],
      ],
    ],
  },
  "proxy-incomplete": {
    errors: [
      ["no metadata in NO_PROXY", (p) => proxy(p, { noProxy: EXEMPT.slice(1) }), "169.254.169.254"],
      ["no service range in NO_PROXY", (p) => proxy(p, { noProxy: EXEMPT.toSpliced(1, 1) }), "172.20.0.0/16"],
      [
        "a CNI with no proxy",
        (p) => [p.routes.pop(), p.remove("nodeGroups", "system"), proxy(p)],
        "no proxy variables",
      ],
      [
        "a ConfigMap that nothing uses",
        (p) =>
          p.add("proxyConfigMaps", { id: "map", namespace: "kube-system", name: "proxy", env: { HTTPS_PROXY: "x" } }),
        "no workload",
      ],
    ],
    warnings: [
      ["no VPC in NO_PROXY", (p) => proxy(p, { noProxy: EXEMPT.toSpliced(2, 1) }), "the VPC"],
      [
        "External Secrets with a role and no proxy",
        (p) => [unproxiedSecrets(p), associate(p, "secrets", "external-secrets")],
        "calls secretsmanager and ssm",
      ],
    ],
    passes: [
      ["a whole list", (p) => proxy(p)],
      ["External Secrets with no role, which may not call AWS", (p) => unproxiedSecrets(p)],
    ],
  },
  "quota-exceeded": {
    errors: [
      [
        "entries",
        (p) => p.add("accessEntries", ...times(3000, (name) => entry(name))),
        "3001 access entries, and EKS takes 3000",
      ],
      [
        "public ranges",
        (p) => set(p.cluster, { publicAccessCidrs: times(41, (_, n) => `1.2.${n}.0/24`) }),
        "41 ranges",
      ],
      [
        "security groups",
        (p) => set(p.cluster, { securityGroups: times(5, (name) => name) }),
        "5 control plane security groups",
      ],
      [
        "taints",
        (p) => set(p.system, { taints: times(51, (key) => ({ key, effect: "PreferNoSchedule" })) }),
        "51 taints",
      ],
    ],
    warnings: [
      ["managed groups", (p) => addManaged(p, 30), "31 managed node groups, and the default quota is 30"],
      [
        "nodes",
        (p) => [set(p.system.size, { max: 451 }), set(p.system, { instanceTypes: [{ type: "t3.micro" }] })],
        "451 nodes",
      ],
      ["profiles", (p) => p.add("fargateProfiles", ...times(11, (id) => profile(id, 1))), "11 Fargate profiles"],
      ["selectors", (p) => p.add("fargateProfiles", profile("apps", 6)), "6 selectors"],
    ],
    passes: [
      ["30 managed groups", (p) => addManaged(p, 29)],
      [
        "a large self-managed group",
        (p) => [set(p.batch.size, { max: 451 }), set(p.batch, { instanceTypes: [{ type: "t3.micro" }] })],
      ],
    ],
  },
  "region-mismatch": {
    errors: [
      ["a zone", (p) => set(p.subnet("subnet-b"), { zone: "us-east-1b" }), "us-east-1b"],
      ["a controller's region", (p) => set(p.scaler.env, { AWS_REGION: "eu-west-1" }), "eu-west-1"],
    ],
    warnings: [
      ["a registry", (p) => p.scaler.images.push("123456789012.dkr.ecr.eu-west-1.amazonaws.com/sidecar"), "registry"],
    ],
    passes: [["a Local Zone", (p) => set(p.subnet("subnet-b"), { zone: "us-west-2-lax-1a" })]],
  },
  "resource-missing": {
    errors: [
      ["no such thing", (p) => set(p.first("references"), { exists: false }), "no such key pair"],
      ["another VPC", (p) => [set(p.cluster, { vpc: "vpc-1" }), set(p.first("references"), { vpc: "vpc-2" })], "vpc-2"],
    ],
    passes: [["the same VPC", (p) => [set(p.cluster, { vpc: "vpc-1" }), set(p.first("references"), { vpc: "vpc-1" })]]],
    undecided: [["a denied look-up", (p) => set(p.first("references"), { exists: DENIED }), "denied"]],
  },
  "role-lacks-permission": {
    errors: [
      [
        "a missing action",
        (p) =>
          set(p.role("efs"), {
            policies: all([inline(allow("elasticfilesystem:Describe*", "elasticfilesystem:*AccessPoint"))]),
          }),
        "denied elasticfilesystem:TagResource,",
      ],
      [
        "a boundary",
        (p) => set(p.role("scaler"), { boundary: inline(allow("ec2:*", "autoscaling:Describe*")) }),
        "autoscaling:SetDesiredCapacity",
      ],
      [
        "a denying statement",
        (p) => p.role("batch").policies.items.push(inline({ ...allow("ecr:*"), Effect: "Deny", Sid: "NoImages" })),
        "NoImages",
      ],
      [
        "a role that its service cannot take",
        (p) => set(p.role("cluster"), { trust: p.role("batch").trust }),
        "eks.amazonaws.com",
      ],
    ],
    warnings: [
      [
        "an optional action",
        (p) => p.role("scaler").policies.items[0].document.Statement[0].Action.pop(),
        "eks:DescribeNodegroup",
      ],
    ],
    passes: [
      ["a boundary that allows all", (p) => set(p.role("scaler"), { boundary: inline(allow("*")) })],
      [
        "an autoscaler that is too old to ask for instance types",
        (p) => [
          set(p.cluster, { version: undefined }),
          set(p.scaler, { images: ["cluster-autoscaler:v1.21.0"] }),
          p.role("scaler").policies.items.push(inline({ ...allow("ec2:DescribeInstanceTypes"), Effect: "Deny" })),
        ],
      ],
    ],
    undecided: [["an unread boundary", (p) => set(p.role("scaler"), { boundary: DENIED }), "denied"]],
  },
  "storage-class-broken": {
    errors: [
      ["no driver", (p) => p.remove("addons", "aws-efs-csi-driver"), "not installed"],
      ["no file system", (p) => set(p.first("fileSystems"), { missing: true }), "does not exist"],
      [
        "two defaults",
        (p) => p.add("storageClasses", { ...p.first("storageClasses"), id: "other", name: "other" }),
        "shared and other",
      ],
    ],
    passes: [
      [
        "Auto Mode's driver",
        (p) => [addAutoMode(p), set(p.first("storageClasses"), { provisioner: "ebs.csi.eks.amazonaws.com" })],
      ],
    ],
  },
  "subnet-layout": {
    errors: [
      ["one zone", (p) => set(p.cluster, { subnets: ["subnet-a", "subnet-public"] }), "us-west-2a"],
      ["an excluded zone", (p) => set(p.subnet("subnet-b"), { zoneId: "use1-az3" }), "use1-az3"],
    ],
    passes: [["two subnets in one of two zones", (p) => p.cluster.subnets.push("subnet-public")]],
  },
  "subnet-tags-missing": {
    warnings: [
      ["one zone", (p) => set(p.subnet("subnet-b"), { tags: {} }), "Only one zone"],
      [
        "another cluster's subnet",
        (p) => set(p.subnet("subnet-b").tags, { "kubernetes.io/cluster/other": "owned" }),
        "Only one zone",
      ],
    ],
    passes: [["an empty value", (p) => set(p.subnet("subnet-b").tags, { "kubernetes.io/role/internal-elb": "" })]],
  },
  "version-skew": {
    errors: [
      ["a skipped minor", (p) => set(p.cluster, { previousVersion: "1.33" }), "one minor at a time"],
      ["nodes ahead", (p) => set(p.batch.image, { version: "1.36" }), "ahead"],
      ["AL2", (p) => set(p.system.image, { family: "al2" }), "Amazon Linux 2"],
      ["an add-on", (p) => set(p.addon("coredns"), { version: "v1.8.0", compatibleVersions: ["v1.12.0"] }), "v1.8.0"],
      ["an old autoscaler", (p) => set(p.scaler, { images: ["cluster-autoscaler:v1.30.0"] }), "1.30"],
    ],
    warnings: [
      [
        "an autoscaler that runs two minors behind",
        (p) => set(p.scaler, { images: ["cluster-autoscaler:v1.33.0"] }),
        "1.33",
      ],
    ],
    passes: [["nodes three minors behind", (p) => set(p.batch.image, { version: "1.32" })]],
  },
  "volume-unmountable": {
    errors: [
      ["no driver", (p) => bind(p, { driver: "ebs.csi.aws.com" }), "ebs.csi.aws.com is not installed"],
      [
        "no file system",
        (p) => [p.add("fileSystems", { id: "fs-2", missing: true }), bind(p, { fileSystem: "fs-2" })],
        "fs-2 does not exist",
      ],
    ],
    passes: [["a class that is gone", (p) => [p.remove("storageClasses", "shared"), bind(p, { fileSystem: "fs-1" })]]],
    undecided: [["a file system elsewhere", (p) => bind(p, { fileSystem: DENIED }), "denied"]],
  },
  "vpc-dns": {
    errors: [
      ["no host names", (p) => set(p.first("vpcs"), { dnsHostnames: false }), "enableDnsHostnames"],
      ["no resolver", (p) => set(p.first("vpcs"), { dnsSupport: false }), "enableDnsSupport"],
    ],
    passes: [["another VPC", (p) => p.add("vpcs", { id: "vpc-2", dnsSupport: false })]],
  },
  "workload-identity-missing": {
    errors: [
      ["no annotation", (p) => set(p.first("serviceAccounts"), { role: null }), "no eks.amazonaws.com/role-arn"],
      ["no OIDC provider", (p) => p.facts.oidcProviders.items.pop(), "no OIDC provider"],
      ["no agent", (p) => p.remove("addons", "eks-pod-identity-agent"), "agent"],
      ["an add-on with no role", (p) => p.remove("podIdentities", "efs"), "no role of its own"],
      ["pods older than the annotation", (p) => p.add("pods", pod(null)), "scaler-1"],
    ],
    passes: [["pods that have the role", (p) => p.add("pods", pod(`${IAM}:role/scaler`))]],
  },
  "wrong-partition": {
    errors: [
      [
        "a managed policy",
        (p) => set(p.role("cluster").policies.items[0], { name: "arn:aws-cn:iam::aws:policy/AmazonEKSClusterPolicy" }),
        "arn:aws-cn",
      ],
      [
        "inside a policy",
        (p) => p.role("efs").policies.items.push(inline({ ...allow("s3:*"), Resource: "arn:aws-us-gov:s3:::b" })),
        "arn:aws-us-gov:s3:::b",
      ],
    ],
    passes: [
      [
        "a statement for several partitions",
        (p) =>
          p
            .role("efs")
            .policies.items.push(inline({ ...allow("s3:*"), Resource: ["arn:aws:s3:::b", "arn:aws-cn:s3:::b"] })),
      ],
    ],
  },
};
