import { Resource, Stack } from "aws-cdk-lib";
import type * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { nodeTrust } from "../eks/roles.ts";
import type { NodesProps } from "./nodes-props.ts";
import { broughtGroup } from "./private/brought-group.ts";
import { expectNodes, expectWindows } from "./private/core-addons.ts";
import { launchTemplate } from "./private/launch-template.ts";
import { linkOf } from "./private/links.ts";
import { managedGroup } from "./private/managed-group.ts";
import type { NodeGroup } from "./private/node-group.ts";
import { type NodeSettings, nodeSettings } from "./private/node-settings.ts";
import { grantNodeRights, roleTrusting } from "./private/roles.ts";
import { joinScalingGroup, scalingGroup } from "./private/self-managed-group.ts";

/** A group of nodes that join their cluster by themselves. All that it needs is made in its own stack. */
export class Nodes extends Resource implements ec2.IConnectable, iam.IGrantable {
  readonly role: iam.IRole;
  readonly grantPrincipal: iam.IPrincipal;
  /** Rules for these nodes alone. They already reach the control plane and all other nodes. */
  readonly connections: ec2.Connections;
  /** Absent for a managed group, whose Auto Scaling group is EKS's. */
  readonly autoScalingGroup?: autoscaling.AutoScalingGroup;

  constructor(scope: Construct, id: string, props: NodesProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    const settings = nodeSettings(this, link, props);
    const isLinux = settings.entryType === "EC2_LINUX";
    if (!isLinux) expectWindows(this, link);
    expectNodes(this, link, props.coreAddons);
    // It admits its members on every port, so carrying it is all the rules that a node needs.
    const clusterGroupId = link.need(this, "clusterSecurityGroupId", link.traits.securityGroupId);
    const clusterGroup = ec2.SecurityGroup.fromSecurityGroupId(this, "ClusterSecurityGroup", clusterGroupId, {
      mutable: false,
    });
    const group = props.autoScalingGroup
      ? broughtGroup(this, settings, props.autoScalingGroup, clusterGroup)
      : newGroup(this, settings, clusterGroup);

    this.role = group.role;
    this.grantPrincipal = group.role;
    this.connections = new ec2.Connections({ securityGroups: [...group.securityGroups] });
    this.autoScalingGroup = group.scalingGroup;
    this.node.defaultChild = group.resource;
    grantNodeRights(this, link, this.role);
    group.resource.node.addDependency(link.readyForNodes);
    const { taints, size } = settings;
    if (isLinux && !group.startsEmpty) link.addCapacity({ group: group.resource, taints, least: size.min });
  }
}

function newGroup(scope: Construct, settings: NodeSettings, clusterGroup: ec2.ISecurityGroup): NodeGroup {
  const { props, link, managed, size } = settings;
  const vpc = link.need(scope, "vpc", link.traits.vpc);
  const vpcSubnets = props.vpcSubnets ?? link.traits.subnets;
  // A change of type brings a new role, since EKS's entry for a managed group and ours cannot share one.
  // So does a change of system, since an entry's type is for good.
  const roleId = `${settings.entryType === "EC2_WINDOWS" ? "Windows" : ""}${managed ? "ManagedRole" : "Role"}`;
  const role = props.role ?? roleTrusting(scope, roleId, nodeTrust(Stack.of(scope).partition));
  const securityGroups = props.securityGroups ?? [new ec2.SecurityGroup(scope, "SecurityGroup", { vpc })];
  const template = launchTemplate(scope, settings, { role, securityGroups: [...securityGroups, clusterGroup] });
  const { subnetIds, internetConnectivityEstablished } = vpc.selectSubnets(vpcSubnets);
  const ownGroup = managed ? undefined : scalingGroup(scope, settings, template, { vpc, vpcSubnets });
  const resource = ownGroup
    ? joinScalingGroup(scope, settings, ownGroup, role)
    : managedGroup(scope, settings, { role, template, subnetIds });
  resource.node.addDependency(internetConnectivityEstablished);
  return { role, securityGroups, resource, scalingGroup: ownGroup, startsEmpty: (size.desired ?? size.min) === 0 };
}
