import fc from "fast-check";
import { hybridOf, withDrivers } from "./arbitrary-compute.ts";
import { PLATFORM_EDITS, platformChoices, withPlatform } from "./arbitrary-platform.ts";
import { arbitrarySpec } from "./arbitrary-spec.ts";

// Draws lives of clusters for the soak: a spec with room for one workload, and edits to make under it.

/** The names in a spec of what the workload uses. */
export const WORKLOAD = { storageClass: "soak", identity: "default/soak" };

const without = (map, key: string) => Object.fromEntries(Object.entries(map).filter(([name]) => name !== key));
const partitionOf = ({ region }) =>
  region.startsWith("cn-") ? "aws-cn" : region.includes("-gov-") ? "aws-us-gov" : "aws";
const arnIn = (spec, resource: string) => `arn:${partitionOf(spec)}:iam::123456789012:${resource}`;

/** The workload's group is the first, whatever an edit has renamed it to. */
const homeOf = (spec): [string, any] => Object.entries(spec.nodes)[0];

const onGroup = (change) => (spec) => {
  const [name, group] = homeOf(spec);
  return { nodes: { ...spec.nodes, [name]: { ...group, ...change(group, spec) } } };
};
const onClass = (change) => (spec) => ({
  storage: { ...spec.storage, soak: { ...spec.storage.soak, ...change(spec.storage.soak) } },
});
const onIdentity = (change) => (spec) => ({
  identities: {
    ...spec.identities,
    [WORKLOAD.identity]: { ...spec.identities[WORKLOAD.identity], ...change(spec.identities[WORKLOAD.identity], spec) },
  },
});
const onSection = (key: string, change) => (spec) => ({ [key]: { ...spec[key], ...change(spec[key] ?? {}, spec) } });
const withOrWithout = (map = {}, key: string, value: unknown) =>
  map[key] ? without(map, key) : { ...map, [key]: value };

/** Auto Mode's if the spec has that, or else Karpenter's. */
const onPools = (change) => (spec) =>
  onSection(spec.autoMode ? "autoMode" : "karpenter", ({ pools }) => ({ pools: change(pools) }))(spec);

/** Each gives the top-level keys that change. */
export const EDITS: Record<string, (spec) => object> = {
  "upgrade Kubernetes": () => ({ kubernetes: "1.36" }),
  "add a tag": onSection("tags", () => ({ edited: "yes" })),
  "change the VPC's range": onSection("network", ({ vpc }) =>
    vpc ? { serviceCidr: "172.28.0.0/16" } : { cidr: "10.7.0.0/16" },
  ),
  "change the way out": onSection("network", ({ vpc, nat }) =>
    vpc ? { proxy: { url: "http://other.corp.example:3128" } } : { nat: nat === "per-zone" ? "single" : "per-zone" },
  ),
  "take the way out": onSection("network", ({ proxy }) => (proxy ? { proxy: undefined } : { nat: "none" })),
  "change the roles' prefix": onSection("iam", () => ({ namePrefix: "next-" })),
  "change the roles' boundary": onSection("iam", ({ permissionsBoundary }, spec) => ({
    permissionsBoundary: permissionsBoundary ? undefined : arnIn(spec, "policy/boundary"),
  })),
  "change the endpoint": onSection("controlPlane", ({ endpoint }) => ({ endpoint: endpoint ? undefined : "private" })),
  "switch logs": onSection("controlPlane", ({ logs }) => ({ logs: logs ? undefined : {} })),
  "switch the secrets key": onSection("controlPlane", ({ secretsKey }) => ({ secretsKey: !secretsKey })),
  "move the access mode": onSection("access", ({ mode }) => ({
    mode: { "aws-auth": "both", both: "entries" }[mode] ?? "both",
  })),
  "switch the administrators": onSection("access", ({ admins }, spec) => ({
    admins: admins ? undefined : [arnIn(spec, "role/on-call")],
  })),
  "rename the group": (spec) => ({
    nodes: { [`${homeOf(spec)[0]}2`]: homeOf(spec)[1], ...without(spec.nodes, homeOf(spec)[0]) },
  }),
  "remove every group": () => ({ nodes: {} }),
  "change the group's type": onGroup(({ type }) => ({ type: type ? undefined : "self-managed" })),
  "change the instance type": onGroup(() => ({ instanceTypes: ["m7g.large"] })),
  "grow the group": onGroup(({ size }) => ({ size: size + 1 })),
  "move to spot": onGroup(() => ({ spot: true })),
  "move to Bottlerocket": onGroup(() => ({ image: "bottlerocket" })),
  "enlarge the disk": onGroup(() => ({ disk: { size: 80 } })),
  "change the selected label": onGroup(() => ({ labels: { soak: "no" } })),
  "add a label": onGroup(({ labels }) => ({ labels: { ...labels, team: "edited" } })),
  "taint the group": onGroup(() => ({ taints: ["reserved:NoSchedule"] })),
  "bring the group's role": onGroup((_, spec) => ({ role: arnIn(spec, "role/teams/brought-worker") })),
  "move to Windows": onGroup(() => ({ image: "windows-2022" })),
  "switch repairs": onGroup(({ repair }) => ({ repair: repair ? undefined : true })),
  "change the roll's size": onGroup(() => ({ rollSize: "50%" })),
  "switch a Windows group": ({ nodes }) => ({
    nodes: withOrWithout(nodes, "windows", { image: "windows-2022", size: 1 }),
  }),
  "switch Karpenter": ({ karpenter }) => ({ karpenter: karpenter ? undefined : {} }),
  "switch Auto Mode": ({ autoMode, storage }) => ({
    autoMode: autoMode ? undefined : {},
    storage: withDrivers(storage),
  }),
  "switch a pool": onPools((pools) => withOrWithout(pools, "extra", { spot: true })),
  "hand the workload to a pool": (spec) => ({
    ...onGroup(() => ({ labels: { soak: "no" } }))(spec),
    ...onPools((pools) => ({ ...pools, soak: { labels: { soak: "yes" } } }))(spec),
  }),
  "remove every pool": onPools(() => ({})),
  "switch a Fargate profile": ({ fargate }) => ({
    fargate: withOrWithout(fargate, "extra", { selectors: [{ namespace: "extra" }] }),
  }),
  "put the system on Fargate": onSection("fargate", (profiles) => ({
    [Object.keys(profiles)[0] ?? "system"]: { selectors: [{ namespace: "kube-system" }, { namespace: "tools" }] },
  })),
  "put the workload on Fargate": onSection("fargate", () => ({ soak: { selectors: [{ namespace: "default" }] } })),
  "remove every profile": () => ({ fargate: undefined }),
  "switch hybrid nodes": (spec) => ({
    hybrid: spec.hybrid ? undefined : hybridOf(spec),
    controlPlane: { ...spec.controlPlane, endpoint: spec.controlPlane.endpoint ?? "private" },
  }),
  "switch a capability": ({ capabilities }) => ({ capabilities: withOrWithout(capabilities, "kro", true) }),
  "change the IP family": onSection("network", ({ ipFamily }) => ({ ipFamily: ipFamily === "ipv6" ? "ipv4" : "ipv6" })),
  "switch the cluster's settings": onSection("controlPlane", ({ deletionProtection, support, zonalShift, tier }) => ({
    deletionProtection: deletionProtection ? undefined : true,
    support: support === "standard" ? undefined : "standard",
    zonalShift: zonalShift ? undefined : true,
    tier: tier === "tier-xl" ? undefined : "tier-xl",
  })),
  "remove CoreDNS": onSection("addons", () => ({ coredns: false })),
  "add metrics-server": onSection("addons", () => ({ "metrics-server": true })),
  "switch the autoscaler": ({ autoscaler }) => ({ autoscaler: !autoscaler }),
  "rename the class": ({ storage }) => ({ storage: { ...without(storage, "soak"), renamed: storage.soak } }),
  "remove the class": ({ storage }) => ({ storage: without(storage, "soak") }),
  "change the class's type": onClass(({ type }) => ({ type: type === "efs" ? "ebs" : "efs", backups: undefined })),
  "change the class's policy": onClass(() => ({ reclaimPolicy: "Retain" })),
  "switch the class's backups": onClass(({ backups }) => ({ backups: backups ? undefined : true })),
  "switch the other classes": ({ storage }) => ({
    storage: Object.keys(storage).length > 1 ? { soak: storage.soak } : { ...storage, extra: { type: "efs" } },
  }),
  "remove the identity": ({ identities }) => ({ identities: without(identities, WORKLOAD.identity) }),
  "change the identity's way": onIdentity(({ via }) => ({ via: via === "irsa" ? "pod-identity" : "irsa" })),
  "rename the identity's role": onIdentity((_, { name }) => ({ roleName: `${name.slice(0, 50)}-renamed` })),
  "change the identity's rights": onIdentity(() => ({
    statements: [{ Effect: "Allow", Action: "sqs:ListQueues", Resource: "*" }],
  })),
  ...PLATFORM_EDITS,
};

const room = fc.record({
  type: fc.constantFrom(undefined, "self-managed"),
  storage: fc.constantFrom("efs", "ebs"),
  via: fc.constantFrom("irsa", "pod-identity"),
});

/** The sandbox's Karpenter has no image of Windows. */
function onLinux({ pools, ...rest }) {
  const kept = pools && Object.entries<any>(pools).filter(([, { image }]) => !image?.startsWith("windows"));
  return { ...rest, pools: kept && Object.fromEntries(kept) };
}

const arbitraryStart = fc
  .tuple(arbitrarySpec, room, platformChoices)
  .map(([spec, { type, storage, via }, platform]) => {
    const classes = { ...spec.storage, [WORKLOAD.storageClass]: { type: storage } };
    return {
      ...withPlatform(spec, platform),
      kubernetes: "1.35",
      nodes: { home: { type, size: 1, labels: { soak: "yes" } }, ...spec.nodes },
      karpenter: spec.karpenter && onLinux(spec.karpenter),
      storage: spec.autoMode ? withDrivers(classes) : classes,
      identities: { ...spec.identities, [WORKLOAD.identity]: { via } },
    };
  });

/** Lives take turns at these, since a dozen that were drawn freely would miss some. */
const MUSTS: ReadonlyArray<(spec) => unknown> = [
  ({ karpenter }) => Object.keys(karpenter?.pools ?? {}).length > 0,
  ({ autoMode }) => autoMode,
  ({ fargate }) => fargate,
  ({ network }) => network.ipFamily === "ipv6",
  ({ nodes }) => JSON.stringify(nodes).includes('"windows-'),
  ({ hybrid }) => hybrid,
  ({ loadBalancer, externalDns, charts }) => loadBalancer && externalDns && charts,
];

function drawStart(seed: number, index: number) {
  const fitting = arbitraryStart.filter((spec) => Boolean(MUSTS[index % MUSTS.length](spec)));
  return fc.sample(fitting, { seed: seed * 10_000 + index, numRuns: 1, unbiased: true })[0];
}

/** Edits are dealt from shuffled decks, so that each comes up before any comes again. */
export function drawLives(seed: number, lives: number, editsEach: number) {
  const names = Object.keys(EDITS);
  const deck = fc.shuffledSubarray(names, { minLength: names.length });
  const dealt = fc
    .sample(deck, { seed, numRuns: Math.ceil((lives * editsEach) / names.length) || 1, unbiased: true })
    .flat();
  return Array.from({ length: lives }, (_, index) => ({
    spec: drawStart(seed, index),
    edits: dealt
      .slice(index * editsEach, (index + 1) * editsEach)
      // A deck would seldom deal an upgrade to a spec with Karpenter, whose steps are the most involved.
      .map((name, nth) => (nth === 0 && index % (4 * MUSTS.length) === 0 ? "upgrade Kubernetes" : name)),
  }));
}
