import { Fn, Lazy, Stack } from "aws-cdk-lib";
import * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type { Construct } from "constructs";
import { given } from "./given.ts";
import type { NodeGroup } from "./node-group.ts";
import type { NodeSettings } from "./node-settings.ts";
import { joinScalingGroup } from "./self-managed-group.ts";
import { userDataWriter } from "./user-data.ts";
import { fail } from "./validate.ts";

/** Joins the user's own Auto Scaling group to the cluster. */
export function broughtGroup(
  scope: Construct,
  settings: NodeSettings,
  group: autoscaling.AutoScalingGroup,
  clusterGroup: ec2.ISecurityGroup,
): NodeGroup {
  if (!(group instanceof autoscaling.AutoScalingGroup) || Stack.of(group) !== Stack.of(scope)) {
    fail(
      scope,
      "autoScalingGroup must be defined in this stack, since it has to wait for the access that is made here.",
    );
  }
  const lacks = (what: string): never =>
    fail(scope, `${group.node.path} has no ${what}. Give its launch template one.`);
  const role = given(() => group.role) ?? lacks("role");
  const securityGroups = [...(given(() => group.connections.securityGroups) ?? lacks("security group"))];
  settings.link.claim(scope, `nodes in ${group.node.path}`, "Give each Nodes a group of its own.");

  const write = userDataWriter(scope, settings);
  // Read at synthesis, so that commands which are added to the group later still run.
  const userData = Fn.base64(Lazy.string({ produce: () => write(given(() => group.userData.render())) }));
  // The group keeps its template to itself, though the template's role and connections show through.
  const template: unknown = Reflect.get(group, "launchTemplate");
  if (template instanceof ec2.LaunchTemplate) {
    template.addSecurityGroup(clusterGroup);
    (template.node.defaultChild as ec2.CfnLaunchTemplate).addPropertyOverride("LaunchTemplateData.UserData", userData);
  } else {
    const configuration = group.node.findChild("LaunchConfig") as autoscaling.CfnLaunchConfiguration;
    configuration.securityGroups = [...securityGroups, clusterGroup].map(({ securityGroupId }) => securityGroupId);
    configuration.userData = userData;
  }
  const resource = joinScalingGroup(scope, settings, group, role);
  return {
    role,
    securityGroups,
    resource,
    scalingGroup: group,
    startsEmpty: (resource.desiredCapacity ?? resource.minSize) === "0",
  };
}
