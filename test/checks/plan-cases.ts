import { presetStatements } from "../../src/eks/presets.ts";
import { all, some } from "../../src/facts/index.ts";
import type { Cases } from "./cases.ts";
import { allow, IAM, inline, managed, type Parts, role, service } from "./healthy.ts";

const set = Object.assign;
const ME = `${IAM}:role/ci`;

/** Adds a step of the plan, which creates the thing if one is given. */
const step = (p: Parts, id: string, kind: string, after: string[] = [], more = {}, thing?: object) => {
  p.facts.steps ??= all([]);
  if (thing) set(thing, { location: { address: id } });
  p.add("steps", { id, kind, stage: "planned", location: { address: id }, waitsFor: all(after), ...more });
  return p.facts.steps.items.at(-1);
};
const chart = (p: Parts, name: string, after: string[] = [], more = {}) =>
  step(p, name, "kubernetes", after, {
    release: { chart: name, namespace: "kube-system", createsNamespace: false, waits: true, guards: [], ...more },
  });
const object = (p: Parts, kind: string, after: string[] = [], more = {}) =>
  step(p, kind, "kubernetes", after, { objects: [{ apiVersion: "", kind, name: "shop", ...more }] });
const guard = (p: Parts, after: string[] = [], more = {}) =>
  chart(p, "balancer", after, { guards: ["Service"], ...more });
const associated = (p: Parts, after: string[]) => {
  const app = { id: "Deployment shop/api", kind: "Deployment", namespace: "shop", name: "api", serviceAccount: "api" };
  const link = { id: "api", namespace: "shop", serviceAccount: "api", role: `${IAM}:role/efs` };
  p.add("workloads", app);
  p.add("podIdentities", link);
  step(p, "link", "association", [], {}, link);
  step(p, "sleep", "pause", ["link"]);
  step(p, "api", "kubernetes", after, {}, app);
};
const usePrefixes = (p: Parts) =>
  set(p.addon("vpc-cni"), { configuration: { env: { ENABLE_PREFIX_DELEGATION: "true" } } });
const cniAndNodes = (p: Parts, after: string[]) => {
  usePrefixes(p);
  p.cluster.defaultAddons = true;
  step(p, "cni", "add-on", [], {}, p.addon("vpc-cni"));
  step(p, "nodes", "compute", after, {}, p.system);
};
const grant = (p: Parts, name: string) => step(p, "grant", "access", [], { principal: `${IAM}:role/${name}` });
const request = (p: Parts, own: string[], template: string[] | null) => set(p.system, { request: { own, template } });
const takeOver = (p: Parts, more: object) => [
  set(p.cluster, { defaultAddons: true }),
  set(p.addon("vpc-cni"), { overwrites: false, ...more }),
];
const rolled = (p: Parts, waitsForSignal: boolean, holdsOldNodes: boolean | undefined) =>
  set(p.batch, { update: { setsSize: false, roll: { waitsForSignal, holdsOldNodes } } });
const closeApi = (p: Parts) => set(p.cluster, { publicAccess: false });
const onMap = (p: Parts, more = {}) => {
  set(p.cluster, { authenticationMode: "CONFIG_MAP", creatorIsAdmin: true, creator: ME, ...more });
  p.remove("accessEntries", "admin");
};
const row = (name: string, group: string) => ({ arn: `${IAM}:role/${name}`, username: name, groups: [group] });
const running = (p: Parts, more = {}) => {
  set(p.cluster, { stage: "recorded", ...more });
  for (const thing of [p.awsAuth, p.system, p.batch]) set(thing, { stage: "recorded" });
  p.facts.applier = ME;
};
const patch = (p: Parts, after: string[]) => {
  set(p.awsAuth, { writes: "patch" });
  step(p, "nodes", "compute", [], {}, p.system);
  step(p, "sleep", "pause");
  step(p, "patch", "kubernetes", after, {}, p.awsAuth);
  p.remove("accessEntries", "admin");
  p.cluster.creatorIsAdmin = true;
};
const upgrade = (p: Parts, after: string[]) => {
  running(p, { previousVersion: "1.34" });
  step(p, "cluster", "cluster", [], { stage: "recorded" }, p.cluster);
  step(p, "nodes", "compute", after, { stage: "recorded" }, p.system);
};
const dropGroup = (p: Parts, name: string) =>
  p.add("removals", { kind: "node group", name: "old", action: "delete", principal: `${IAM}:role/${name}` });
const endpoint = (p: Parts, name: string, group: string, privateDns = true) =>
  p.first("vpcs").endpoints.items.push({
    id: name,
    service: `com.amazonaws.us-west-2.${name}`,
    type: "interface",
    privateDns,
    securityGroups: [group],
  });
const dhcp = (p: Parts, more: object) =>
  set(p.first("vpcs"), { dhcp: { domainName: null, servers: ["AmazonProvidedDNS"], ...more } });
const balancer = (p: Parts, scheme: string) =>
  p.add("balancers", { id: "Service shop/web", kind: "Service", namespace: "shop", name: "web", scheme });
const narrow = (p: Parts) =>
  ["a", "b"].map((zone, index) => set(p.subnet(`subnet-${zone}`), { cidr: `10.0.${index}.0/24` }));
const atZero = (p: Parts, more = {}) => {
  set(p.system, { size: { min: 0, max: 3, desired: 1 }, labels: { pool: "jobs" }, ...more });
};
const cannotDescribe = (p: Parts) =>
  set(p.role("scaler"), { policies: all([inline(allow("autoscaling:*", "ec2:*"))]) });
const anywhere = (p: Parts, ...possibleSubnets: string[]) => {
  for (const group of [p.system, p.batch]) set(group, { subnets: undefined, possibleSubnets });
};
const ZONE = "arn:aws:route53:::hostedzone";
const dns = (p: Parts, args: string[], scope: object) => {
  const statements = [allow("route53:List*"), { ...allow("route53:ChangeResourceRecordSets"), ...scope }];
  p.add("roles", role("dns", service("pods.eks"), [inline(...statements)]));
  p.add("podIdentities", { id: "dns", namespace: "dns", serviceAccount: "dns", role: `${IAM}:role/dns` });
  const names = { id: "Deployment dns/dns", kind: "Deployment", namespace: "dns", name: "dns", serviceAccount: "dns" };
  p.add("workloads", { ...names, images: ["external-dns:v1"], args: ["--provider=aws", ...args], env: {} });
};
const withPreset = (p: Parts, name: "cert-manager" | "external-dns", zones: string[], without = "") => {
  dns(p, [], {});
  const scope = { partition: "aws", region: "us-west-2", account: "123456789012", clusterName: "shop", zones };
  const statements = presetStatements(name, scope).filter(({ Action }) => ![Action].flat().includes(without));
  set(p.role("dns"), { policies: all([inline(...statements)]) });
  set(p.facts.workloads.items.at(-1), {
    images: [name === "cert-manager" ? "cert-manager-controller:v1" : "external-dns:v1"],
  });
};
const IN_DOMAIN = {
  Condition: {
    "ForAllValues:StringLike": {
      "route53:ChangeResourceRecordSetsNormalizedRecordNames": ["shop.example", "*.shop.example"],
    },
  },
};

/** Order, lock-outs, changes to a running cluster, and what a plan leaves to defaults. */
export const PLAN_CASES: Record<string, Cases> = {
  "node-group-refused": {
    errors: [
      ["a disk size beside a template", (p) => request(p, ["disk size"], []), "its disk size beside a launch template"],
      ["instance types twice", (p) => request(p, ["instance types"], ["instance type"]), "names an instance type"],
      ["a version beside an image", (p) => request(p, ["version"], ["image"]), "names an image"],
      ["a profile in the template", (p) => request(p, [], ["instance profile"]), "sets the instance profile"],
      [
        "a minimum above the desired size",
        (p) => [request(p, [], null), set(p.system, { size: { min: 3, max: 3, desired: 2 } })],
        "desired size 2",
      ],
    ],
    passes: [
      ["a disk size with no template", (p) => request(p, ["disk size", "remote access"], null)],
      ["types in the group alone", (p) => request(p, ["instance types", "version"], [])],
    ],
  },
  "addon-conflict": {
    warnings: [
      [
        "a configuration",
        (p) => takeOver(p, { configuration: { env: { WARM_IP_TARGET: "2" } } }),
        "a configuration of its own",
      ],
    ],
    passes: [
      ["no change", (p) => takeOver(p, {})],
      [
        "a change that overwrites",
        (p) => takeOver(p, { overwrites: true, configuration: { env: { WARM_IP_TARGET: "2" } } }),
      ],
    ],
  },
  "apply-order-race": {
    warnings: [
      [
        "a policy beside its entry",
        (p) => [step(p, "entry", "entry", [], {}, p.first("accessEntries")), grant(p, "admin")],
        "before entry",
      ],
      ["a chart beside a webhook", (p) => [guard(p), chart(p, "app")], "the webhook of balancer"],
      [
        "CoreDNS beside a webhook",
        (p) => [guard(p), step(p, "dns", "add-on", [], {}, p.addon("coredns"))],
        "its Service",
      ],
      [
        "a webhook's chart that does not wait",
        (p) => [guard(p, [], { waits: false }), chart(p, "app", ["balancer"])],
        "the webhook",
      ],
      ["an object before its access", (p) => [grant(p, "admin"), object(p, "ConfigMap")], "an access policy"],
      [
        "an object before its namespace",
        (p) => [object(p, "Namespace"), object(p, "Secret", [], { namespace: "shop" })],
        "its namespace shop",
      ],
      [
        "an object before its CRD",
        (p) => [chart(p, "karpenter"), object(p, "NodePool", [], { apiVersion: "karpenter.sh/v1" })],
        "the kind NodePool",
      ],
      ["a pod beside its association", (p) => associated(p, []), "Nothing makes it wait for link"],
      ["a pod right after it", (p) => associated(p, ["link"]), "right after link"],
      ["nodes beside the CNI's settings", (p) => cniAndNodes(p, []), "sets ENABLE_PREFIX_DELEGATION"],
    ],
    undecided: [
      ["a local in the way", (p) => [guard(p), set(chart(p, "app"), { waitsFor: some([], "A local.") })], "A local"],
    ],
    passes: [
      ["a chart after a webhook", (p) => [guard(p), chart(p, "app", ["balancer"])]],
      ["a chart before it", (p) => [guard(p, ["app"]), chart(p, "app")]],
      ["a chart of CRDs beside it", (p) => [guard(p), chart(p, "app-crds")]],
      ["a webhook that runs already", (p) => [set(guard(p), { stage: "recorded" }), chart(p, "app")]],
      [
        "an object after something slow",
        (p) => [grant(p, "admin"), step(p, "nodes", "compute"), object(p, "ConfigMap", ["nodes"])],
      ],
      [
        "an object after its namespace",
        (p) => [object(p, "Namespace"), object(p, "Secret", ["Namespace"], { namespace: "shop" })],
      ],
      ["a pod after a pause", (p) => associated(p, ["link", "sleep"])],
      ["nodes after the CNI's settings", (p) => cniAndNodes(p, ["cni"])],
    ],
  },
  "node-update-unsafe": {
    warnings: [
      ["a roll with no signal", (p) => rolled(p, false, true), "waits for no sign"],
      ["a roll with no hook", (p) => rolled(p, true, false), "no lifecycle hook"],
    ],
    undecided: [["a hook that is not seen", (p) => rolled(p, true, undefined), "how a group is updated"]],
    passes: [["a roll with both", (p) => rolled(p, true, true)]],
  },
  "applier-cannot-reach-api": {
    warnings: [
      ["a new VPC", (p) => [closeApi(p), set(p.first("vpcs"), { stage: "planned" })], "the VPC is new"],
      [
        "groups that admit only each other",
        (p) => [closeApi(p), ["sg-eks", "sg-batch"].map((id) => set(p.securityGroup(id), { stage: "planned" }))],
        "admit only",
      ],
      [
        "the public endpoint goes",
        (p) => [
          running(p, { publicAccess: false, previous: { publicAccess: true } }),
          set(p.first("kubernetesProviders"), { hostPending: false, objectsInState: 2 }),
        ],
        "turns the public one off",
      ],
    ],
    undecided: [
      ["a VPC that is there", closeApi, "where the apply runs"],
      ["an allow-list", (p) => set(p.cluster, { publicAccessCidrs: ["198.51.100.0/24"] }), "allow-list"],
      ["a proxy", (p) => [closeApi(p), set(p.first("kubernetesProviders"), { hasOwnWay: true })], "a proxy"],
    ],
    passes: [
      ["a public endpoint", () => {}],
      [
        "objects that it has just read",
        (p) => [
          running(p, { publicAccess: false }),
          set(p.first("kubernetesProviders"), { hostPending: false, objectsInState: 2 }),
        ],
      ],
    ],
  },
  "no-admin-access": {
    errors: [
      [
        "CONFIG_MAP without the creator",
        (p) => [onMap(p, { creatorIsAdmin: false }), p.rows.push(row("ops", "system:masters"))],
        "EKS refuses",
      ],
      ["the creator mapped down", (p) => [onMap(p), p.rows.push(row("ci", "viewers"))], "overrides the creator's"],
      ["the creator as the nodes' role", (p) => onMap(p, { creator: `${IAM}:role/system` }), "overrides the creator's"],
    ],
    warnings: [
      ["only the hidden creator", (p) => onMap(p), "Only the principal that creates it"],
      [
        "the creator mapped down beside an admin",
        (p) => [onMap(p), p.rows.push(row("ci", "viewers"), row("ops", "system:masters"))],
        "overrides",
      ],
      ["an applier with no entry", (p) => set(p.facts, { applier: ME }), "gets no access entry"],
      [
        "the applier's policy goes",
        (p) => [running(p), p.add("removals", { kind: "admin access", name: "ci", action: "delete", principal: ME })],
        "loses its admin access",
      ],
      [
        "the applier's row goes",
        (p) => [running(p), set(p.awsAuth, { previous: { mapRoles: { rows: [row("ci", "system:masters")] } } })],
        "no longer gives it",
      ],
    ],
    passes: [
      ["the creator mapped as an admin", (p) => [onMap(p), p.rows.push(row("ci", "system:masters"))]],
      [
        "a creator's row under its entry",
        (p) => [set(p.cluster, { creatorIsAdmin: true, creator: ME }), p.rows.push(row("ci", "viewers"))],
      ],
      ["an applier that is the admin", (p) => set(p.facts, { applier: `${IAM}:role/admin` })],
    ],
  },
  "access-entry-conflict": {
    errors: [
      [
        "a mode that goes back",
        (p) => running(p, { previous: { authenticationMode: "API" } }),
        "from API to API_AND_CONFIG_MAP",
      ],
      ["a policy with no entry", (p) => grant(p, "dev"), "which has no access entry"],
    ],
    warnings: [
      [
        "an entry that gives nothing",
        (p) => [
          p.add("accessEntries", {
            ...p.first("accessEntries"),
            id: "dev",
            principal: `${IAM}:role/dev`,
            policies: all([]),
          }),
          step(p, "dev", "entry", [], {}, p.facts.accessEntries.items.at(-1)),
        ],
        "may do nothing",
      ],
    ],
    undecided: [
      [
        "a policy that may be the creator's",
        (p) => [set(p.cluster, { creatorIsAdmin: true }), grant(p, "dev")],
        "does not show",
      ],
    ],
    passes: [["the next mode", (p) => running(p, { previous: { authenticationMode: "CONFIG_MAP" } })]],
  },
  "aws-auth-ownership": {
    errors: [
      ["a patch beside the group", (p) => patch(p, []), "patched before it exists"],
      [
        "a map that is replaced",
        (p) => p.add("removals", { kind: "aws-auth", name: "map", action: "replace" }),
        "creates it anew",
      ],
    ],
    warnings: [["a patch after a pause", (p) => patch(p, ["sleep"]), "patched before it exists"]],
    passes: [["a patch after the group", (p) => patch(p, ["nodes"])]],
  },
  "node-role-unmapped": {
    errors: [["a managed group that shares the role goes", (p) => dropGroup(p, "batch"), "the last managed group"]],
    passes: [
      ["another managed group keeps the role", (p) => dropGroup(p, "system")],
      ["a group with a role of its own goes", (p) => dropGroup(p, "old")],
    ],
  },
  "addon-cannot-schedule": {
    warnings: [
      [
        "CoreDNS beside the nodes",
        (p) => [
          set(p.batch, { taints: [{ key: "gpu", effect: "NoSchedule" }] }),
          step(p, "nodes", "compute", [], {}, p.system),
          step(p, "dns", "add-on", [], {}, p.addon("coredns")),
        ],
        "does not wait for",
      ],
    ],
    passes: [
      [
        "CoreDNS after them",
        (p) => [
          set(p.batch, { taints: [{ key: "gpu", effect: "NoSchedule" }] }),
          step(p, "nodes", "compute", [], {}, p.system),
          step(p, "dns", "add-on", ["nodes"], {}, p.addon("coredns")),
        ],
      ],
    ],
  },
  "version-skew": {
    warnings: [["nodes beside the upgrade", (p) => upgrade(p, []), "a control plane of 1.34"]],
    passes: [["nodes after the upgrade", (p) => upgrade(p, ["cluster"])]],
  },
  "no-egress-path": {
    errors: [
      ["a closed endpoint beside a NAT", (p) => endpoint(p, "ecr.dkr", "sg-efs"), "takes its calls"],
      ["no way out of any subnet", (p) => [anywhere(p, "subnet-a"), p.routes.pop()], "Every subnet that it may have"],
    ],
    warnings: [
      ["a closed endpoint that a controller calls", (p) => endpoint(p, "autoscaling", "sg-efs"), "for autoscaling"],
    ],
    undecided: [["subnets that differ", (p) => anywhere(p, "subnet-a", "subnet-public"), "the nodes' subnets"]],
    passes: [
      ["an open endpoint beside a NAT", (p) => endpoint(p, "ec2", "sg-eks")],
      ["a closed one with no private DNS", (p) => endpoint(p, "ec2", "sg-efs", false)],
      ["a closed one that nothing calls", (p) => endpoint(p, "kinesis-streams", "sg-efs")],
      ["a way out of every subnet", (p) => anywhere(p, "subnet-a", "subnet-b")],
    ],
  },
  "vpc-dns": {
    warnings: [
      [
        "a domain of one's own",
        (p) => [dhcp(p, { domainName: "corp.example" }), set(p.batch.image, { family: undefined })],
        "corp.example",
      ],
      ["servers of one's own", (p) => dhcp(p, { servers: ["10.9.0.53"] }), "AmazonProvidedDNS"],
    ],
    passes: [
      ["a domain that AL2023 ignores", (p) => dhcp(p, { domainName: "corp.example" })],
      ["the resolver by its address", (p) => dhcp(p, { servers: ["10.0.0.2"] })],
    ],
  },
  "subnet-tags-missing": {
    warnings: [
      ["a public balancer", (p) => balancer(p, "internet-facing"), "no subnet is tagged kubernetes.io/role/elb"],
    ],
    passes: [["an internal balancer", (p) => balancer(p, "internal")]],
  },
  "ip-exhaustion": {
    warnings: [
      ["prefixes in small subnets", (p) => [usePrefixes(p), narrow(p)], "54 /28 prefixes, and their subnets hold 28"],
    ],
    passes: [
      ["prefixes in large subnets", usePrefixes],
      ["room in whichever subnet", (p) => anywhere(p, "subnet-a", "subnet-b")],
    ],
  },
  "autoscaler-tags-missing": {
    passes: [["a managed group at zero that EKS describes", (p) => atZero(p)]],
  },
  "workload-identity-missing": {
    warnings: [
      [
        "an association in another namespace",
        (p) => [
          p.add("serviceAccounts", { id: "ServiceAccount shop/api", namespace: "shop", name: "api", role: null }),
          p.add("podIdentities", { id: "api", namespace: "default", serviceAccount: "api", role: `${IAM}:role/efs` }),
        ],
        "ServiceAccount shop/api has none",
      ],
    ],
    passes: [],
  },
  "role-lacks-permission": {
    errors: [
      [
        "a zone that the role leaves out",
        (p) => dns(p, ["--zone-id-filter=Z2"], { Resource: `${ZONE}/Z1` }),
        "route53:ChangeResourceRecordSets",
      ],
    ],
    warnings: [
      [
        "cert-manager cannot follow a change",
        (p) => withPreset(p, "cert-manager", ["Z1"], "route53:GetChange"),
        "route53:GetChange",
      ],
    ],
    undecided: [
      [
        "a domain that the role may leave out",
        (p) => dns(p, ["--domain-filter=other.example"], IN_DOMAIN),
        "depending on",
      ],
      [
        "an unread policy beside the right one",
        (p) => p.role("cluster").policies.items.push({ name: "keys" }),
        "only a Deny could change that",
      ],
    ],
    passes: [
      ...(["cert-manager", "external-dns"] as const).flatMap((name) =>
        ["shop.example", "Z1"].map((zone): Cases["passes"][number] => [
          `the preset of ${name} for ${zone}`,
          (p) => withPreset(p, name, [zone]),
        ]),
      ),
      ["the zone of its filter", (p) => dns(p, ["--zone-id-filter=Z1"], { Resource: `${ZONE}/Z1` })],
      ["a zone that only the role names", (p) => dns(p, [], { Resource: `${ZONE}/Z1` })],
      ["the domain of its filter", (p) => dns(p, ["--domain-filter=shop.example"], IN_DOMAIN)],
      [
        "AWS's policy for one cluster's volumes",
        (p) => {
          p.add("addons", { ...p.addon("coredns"), id: "ebs", name: "aws-ebs-csi-driver" });
          p.add("roles", role("ebs", service("pods.eks"), managed("AmazonEBSCSIDriverEKSClusterScopedPolicy")));
          p.add("podIdentities", {
            id: "ebs",
            namespace: "kube-system",
            serviceAccount: "ebs-csi-controller-sa",
            role: `${IAM}:role/ebs`,
          });
        },
      ],
    ],
  },
};

/** The autoscaler's want of eks:DescribeNodegroup is a finding of its own too, so these stand apart from the tables. */
export const AT_ZERO: [name: string, change: (p: Parts) => unknown, isNamed: boolean][] = [
  ["with no tags", (p) => [cannotDescribe(p), atZero(p)], true],
  [
    "with the tags on its Auto Scaling group",
    (p) => [
      cannotDescribe(p),
      atZero(p, { addedTags: { "k8s.io/cluster-autoscaler/node-template/label/pool": "jobs" } }),
    ],
    false,
  ],
];
