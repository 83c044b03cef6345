import type { NetworkInterface } from "@aws-sdk/client-ec2";
import { isAccessDenied, unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import { poolInstances } from "../../clients/aws/pool-instances.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { State } from "../../clients/engine/state.ts";
import { describeGroups, groupsInState } from "../../lookups/live-groups.ts";
import { CLUSTER, VPC } from "../../render/addresses.ts";
import type { ParsedSpec } from "../../spec/parse.ts";
import { messageOf } from "../../values/failure.ts";
import type { Finding } from "../../values/finding.ts";
import { inWords } from "../../values/in-words.ts";
import type { Judgement } from "../losses/index.ts";
import type { Observed } from "../planning/observed.ts";
import { foreignSecurityGroups, interfacesIn, isTaggedInterface } from "./ec2-leftovers.ts";
import { foreignCapabilities, foreignNodeGroups, foreignProfiles } from "./foreign-parts.ts";
import type { Scope } from "./leftover.ts";
import { leftLoadBalancers } from "./load-balancers.ts";

/**
 * What is someone else's, and holds the cluster or its VPC. The engine would delete all that it can, retry the rest for
 * 20 minutes, and name nothing.
 */
export async function judgeObstacles(
  { aws, project }: { readonly aws: Aws; readonly project: ParsedSpec },
  { state, cluster }: Observed,
  scope: Scope,
  losses: readonly string[],
): Promise<Judgement> {
  const notes: string[] = [];
  const orNote = (error: unknown): string[] => {
    if (!isAccessDenied(error)) throw error;
    notes.push(`Hawser could not look for all that may hold up the deletion. ${messageOf(error)}`);
    return [];
  };
  const lookups = state.get(VPC) && !losses.includes(VPC) ? [foreignGroups, foreignInterfaces, foreignParts] : [];
  const parts = cluster && state.get(CLUSTER) ? [foreignNodeGroups, foreignProfiles, foreignCapabilities] : [];
  const [inCluster, ...inVpc] = await Promise.all([
    Promise.all(parts.map((lookUp) => lookUp(aws, state, scope).catch(orNote))),
    ...lookups.map((lookUp) => lookUp(aws, state, scope).catch(orNote)),
  ]);
  const finding = (subject: string, things: readonly string[], path: string, more = ""): Finding[] =>
    things.length === 0
      ? []
      : [
          {
            rule: "destroy-orphans",
            severity: "error",
            subject,
            message: `It holds ${inWords(things)}, which this spec did not make. AWS does not delete it while they are there.`,
            fix: `Delete them or move them elsewhere, then run this again.${more}`,
            location: project.locate([path]),
          },
        ];
  const goOn = ` To delete all else now and wait for them, pass --allow-replace ${VPC}.`;
  return {
    findings: [
      ...finding(`cluster ${scope.clusterName}`, inCluster.flat(), "name"),
      ...finding(`VPC ${scope.vpcId}`, inVpc.flat(), "network", goOn),
    ],
    notes,
  };
}

async function foreignGroups(aws: Aws, _: State, scope: Scope): Promise<string[]> {
  return (await foreignSecurityGroups(await aws.ec2(), scope)).map((group) => `the security group ${group}`);
}

async function foreignParts(aws: Aws, state: State, { vpcId }: Scope): Promise<string[]> {
  const ec2 = await aws.ec2();
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  const [subnets, tables, endpoints] = await Promise.all([
    allPages(
      (NextToken) => ec2.describeSubnets({ Filters, NextToken }),
      (page) => page.Subnets,
    ),
    allPages(
      (NextToken) => ec2.describeRouteTables({ Filters, NextToken }),
      (page) => page.RouteTables,
    ),
    allPages(
      (NextToken) => ec2.describeVpcEndpoints({ Filters, NextToken }),
      (page) => page.VpcEndpoints,
    ),
  ]);
  const own = new Set([...state.resources, ...state.ofModule].map((resource) => resource.text("id")));
  const others = (kind: string, ids: ReadonlyArray<string | undefined>): string[] =>
    ids.filter((id) => id && !own.has(id)).map((id) => `the ${kind} ${id}`);
  return [
    ...others(
      "subnet",
      subnets.map(({ SubnetId }) => SubnetId),
    ),
    // The main table goes with the VPC.
    ...others(
      "route table",
      tables.filter((table) => !table.Associations?.some(({ Main }) => Main)).map(({ RouteTableId }) => RouteTableId),
    ),
    ...others(
      "endpoint",
      endpoints.filter(({ State }) => !/^delet/i.test(String(State))).map(({ VpcEndpointId }) => VpcEndpointId),
    ),
  ];
}

/** EKS is asked, since the state does not know what stands behind a managed group whose creation was cut short. */
async function scalingGroupNames(aws: Aws, state: State, { clusterName }: Scope): Promise<string[]> {
  const eks = await aws.eks();
  const described = await Promise.all(
    state
      .texts("aws_eks_node_group", "id")
      .map((id) => unlessNotFound(eks.describeNodegroup({ clusterName, nodegroupName: id.replace(/.*:/, "") }))),
  );
  const managed = described.flatMap((one) => one?.nodegroup?.resources?.autoScalingGroups ?? []);
  const selfManaged = groupsInState(state).filter(({ eksName }) => !eksName);
  return [
    ...managed.flatMap(({ name }) => name ?? []),
    ...selfManaged.flatMap(({ autoScalingName }) => autoScalingName ?? []),
  ].filter(Boolean);
}

/** Whatever runs in a VPC, a database or a function too, has an interface there. */
async function foreignInterfaces(aws: Aws, state: State, scope: Scope): Promise<string[]> {
  const ec2 = await aws.ec2();
  const [interfaces, ofPools, balancers, groups] = await Promise.all([
    interfacesIn(ec2, scope.vpcId),
    poolInstances(ec2, scope.clusterName, ["pending", "running", "stopping", "stopped", "shutting-down"]),
    leftLoadBalancers(aws, scope),
    scalingGroupNames(aws, state, scope).then((names) => describeGroups(aws, names)),
  ]);
  const own: Own = {
    clusterName: scope.clusterName,
    ids: new Set(
      [
        ...state.resources.flatMap((one) =>
          [one.value("network_interface_id"), one.value("network_interface_ids")].flat(),
        ),
        ...ofPools,
        ...state.texts("aws_ec2_transit_gateway_vpc_attachment", "id"),
        ...groups.flatMap(({ Instances = [] }) => Instances.map(({ InstanceId }) => InstanceId)),
      ].filter((id) => typeof id === "string"),
    ),
    balancers: balancers.flatMap(({ name }) => name ?? []),
    fargateGroup:
      state.ofType("aws_eks_fargate_profile").length > 0
        ? state.get(CLUSTER)?.text("vpc_config.0.cluster_security_group_id")
        : undefined,
  };
  return interfaces
    .filter((one) => !isOwnInterface(one, own) && !mayBeOfModule(one, state))
    .map(({ NetworkInterfaceId, Attachment, Description }) =>
      Attachment?.InstanceId
        ? `the instance ${Attachment.InstanceId}`
        : `the network interface ${NetworkInterfaceId}${Description ? ` (${Description})` : ""}`,
    );
}

/** A database's interface names no database. So one that a service made is let pass, if the user's Terraform has made anything. */
export function mayBeOfModule(one: NetworkInterface, { ofModule }: State): boolean {
  const ids = ofModule.map((resource) => resource.text("id"));
  const marks = [
    one.NetworkInterfaceId,
    one.Attachment?.InstanceId,
    ...(one.Groups ?? []).map(({ GroupId }) => GroupId),
  ];
  return ofModule.length > 0 && (one.RequesterManaged === true || marks.some((id) => id && ids.includes(id)));
}

export interface Own {
  readonly clusterName: string;
  /** Of the interfaces and attachments in the state, and of the instances of groups and pools. */
  readonly ids: ReadonlySet<string | undefined>;
  /** The names of the load balancers that the cluster made. */
  readonly balancers: readonly string[];
  /** The security group of pods on Fargate, if there can be any. AWS documents no other mark of their interfaces. */
  readonly fargateGroup?: string;
}

export function isOwnInterface(one: NetworkInterface, { clusterName, ids, balancers, fargateGroup }: Own): boolean {
  const { NetworkInterfaceId, Attachment, Description = "" } = one;
  // A classic load balancer is described as `ELB NAME`, and a later kind as `ELB app/NAME/ID`.
  const balancer = /^ELB (?:\w+\/)?([^/]+)/.exec(Description)?.[1];
  return (
    ids.has(NetworkInterfaceId) ||
    ids.has(Attachment?.InstanceId) ||
    ids.has(/tgw-attach-\w+/.exec(Description)?.[0]) ||
    (one.Operator?.Managed === true && one.Operator.Principal === "eks.amazonaws.com") ||
    (!Attachment?.InstanceId &&
      fargateGroup !== undefined &&
      one.Groups?.some(({ GroupId }) => GroupId === fargateGroup) === true) ||
    Description === `Amazon EKS ${clusterName}` ||
    balancers.some((name) => name === balancer) ||
    // What the CNI or a controller left loose is swept. One that another's instance holds is not.
    (!Attachment?.InstanceId && isTaggedInterface(clusterName, one))
  );
}
