import { computeOf } from "../../design/compute/compute.ts";
import type { ControlPlane } from "../../design/control-plane.ts";
import { AUTHENTICATION_MODES } from "../../eks/access.ts";
import {
  all,
  type Cluster,
  eksSecurityGroup,
  type Facts,
  type KeyUse,
  pending,
  type SecurityGroup,
  type SecurityGroupRule,
  settled,
  some,
} from "../../facts/index.ts";
import type { Path } from "../../spec/source.ts";
import { subnetsOf, vpcOf } from "./network.ts";
import { NOT_READ, type Reading } from "./reading.ts";

const NEW_GROUP = pending("control_plane_security_group");

export function clusterFacts(reading: Reading): Facts {
  const { controlPlane } = reading.design;
  if (!controlPlane) return { cluster: existingCluster(reading) };
  return {
    cluster: newCluster(reading, controlPlane),
    securityGroups: some(securityGroupsOf(reading, controlPlane), NOT_READ.reason),
  };
}

function clusterArn({ design, later }: Reading): string {
  return `arn:${design.partition}:eks:${design.region}:${later("account")}:cluster/${design.name}`;
}

/** What was read of it shows through each unknown. */
function existingCluster(reading: Reading): Cluster {
  const { design, later } = reading;
  return {
    id: clusterArn(reading),
    name: design.name,
    version: NOT_READ,
    role: NOT_READ,
    vpc: NOT_READ,
    subnets: NOT_READ,
    securityGroups: NOT_READ,
    privateAccess: NOT_READ,
    publicAccess: NOT_READ,
    authenticationMode: NOT_READ,
    creatorIsAdmin: NOT_READ,
    clusterSecurityGroup: later("cluster_security_group"),
    endpoint: later("cluster_endpoint"),
    certificateAuthority: later("cluster_ca"),
    issuer: later("issuer"),
  };
}

function newCluster(reading: Reading, plane: ControlPlane): Cluster {
  const { design, locate } = reading;
  const [hybrid] = computeOf(design, "hybrid");
  const keyUse = (key: string | undefined, path: Path): KeyUse | null =>
    key ? { key, location: locate(["controlPlane", ...path]) } : null;
  return {
    ...existingCluster(reading),
    stage: "planned",
    location: locate(["name"]),
    version: settled(design.version),
    role: plane.role.arn,
    vpc: vpcOf(reading),
    subnets: subnetsOf(reading, plane.subnets),
    securityGroups: "name" in plane.securityGroups ? [NEW_GROUP] : plane.securityGroups,
    privateAccess: plane.privateAccess,
    publicAccess: plane.publicAccess,
    publicAccessCidrs: plane.publicCidrs ?? ["0.0.0.0/0"],
    ipFamily: design.ipFamily,
    serviceCidr: plane.serviceCidr ?? (design.isImported ? NOT_READ : undefined),
    authenticationMode: AUTHENTICATION_MODES[design.access.mode] as Cluster["authenticationMode"],
    creatorIsAdmin: design.access.creatorIsAdmin,
    creatorIsMeant: true,
    defaultAddons: false,
    ...autoModeOf(reading),
    remoteNetworks: hybrid ? { nodes: hybrid.nodeCidrs, pods: hybrid.podCidrs, location: locate(["hybrid"]) } : null,
    secretsKey: keyUse(plane.secretsKey, ["secretsKey"]),
    logKey: keyUse(plane.logs?.key, ["logs", "key"]),
  };
}

function autoModeOf({ design, locate }: Reading): Pick<Cluster, "autoMode" | "autoModeSettings"> {
  const [auto] = computeOf(design, "auto-mode");
  if (!auto) return { autoMode: false };
  const { pools = [], role } = auto.builtIn ?? {};
  const switches = { blockStorage: true, loadBalancing: true };
  return {
    autoMode: true,
    autoModeSettings: { ...switches, location: locate(["autoMode"]), pools, nodeRole: role?.arn ?? null },
  };
}

function securityGroupsOf({ design, later, locate }: Reading, plane: ControlPlane): SecurityGroup[] {
  const shared = { stage: "planned", location: locate(["controlPlane"]) } as const;
  const operators = plane.allowFrom.map(
    (cidr): SecurityGroupRule => ({ protocol: "tcp", ports: { from: 443, to: 443 }, peer: { cidr } }),
  );
  const nodes = plane.nodeSecurityGroups.map((group): SecurityGroupRule => ({ protocol: "all", peer: { group } }));
  const isNew = "name" in plane.securityGroups;
  const eks = eksSecurityGroup(later("cluster_security_group"), design.name);
  return [
    { ...eks, ...shared, ingress: all([...eks.ingress.items, ...nodes, ...(isNew ? [] : operators)]) },
    ...(isNew ? [{ id: NEW_GROUP, ...shared, ingress: all(operators), egress: all([]), tags: {} }] : []),
  ];
}
