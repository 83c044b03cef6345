import type * as ec2 from "aws-cdk-lib/aws-ec2";
import { CfnNodegroup } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { amiTypeOf } from "../../eks/images.ts";
import { apiTaintEffect, managedKeyProblem, managedLabelProblem } from "../../eks/labels.ts";
import { admitManagedNodes } from "./access.ts";
import { diskTagOf } from "./disk.ts";
import { type NodeSettings, versionOf } from "./node-settings.ts";
import { restOf } from "./rest-of.ts";
import { refuse } from "./validate.ts";

export interface ManagedParts {
  readonly role: iam.IRole;
  readonly template: ec2.LaunchTemplate;
  readonly subnetIds: string[];
}

/** It has no name of its own, so that CloudFormation can make its successor before it goes. */
export function managedGroup(scope: Construct, settings: NodeSettings, parts: ManagedParts): CfnNodegroup {
  const { props, link, size, taints } = settings;
  checkKeys(scope, settings);
  const group = new CfnNodegroup(scope, "ManagedGroup", {
    clusterName: link.traits.name,
    nodeRole: parts.role.roleArn,
    subnets: parts.subnetIds,
    instanceTypes: [...settings.instanceTypes],
    capacityType: props.spot ? "SPOT" : "ON_DEMAND",
    // EKS refuses both once the template names an image.
    ...(props.ami === undefined && { amiType: amiTypeOf(settings.image), version: versionOf(scope, settings) }),
    launchTemplate: { id: parts.template.launchTemplateId, version: parts.template.latestVersionNumber },
    scalingConfig: { minSize: size.min, maxSize: size.max, desiredSize: size.desired ?? size.min },
    updateConfig: { maxUnavailable: (props.rollingUpdate || undefined)?.maxBatchSize ?? 1 },
    labels: { ...settings.labels },
    // The autoscaler reads this from the group itself, as EKS copies no tag to its Auto Scaling group.
    tags: diskTagOf(settings),
    taints: taints.map((taint) => ({ key: taint.key, value: taint.value || undefined, effect: apiTaintEffect(taint) })),
  });
  group.node.addDependency(restOf(parts.role));
  admitManagedNodes(scope, group, link, parts.role);
  return group;
}

function checkKeys(scope: Construct, { labels, taints }: NodeSettings): void {
  for (const [key, value] of Object.entries(labels)) {
    const problem = managedLabelProblem(key, value);
    if (problem) refuse(scope, `Label ${key}`, value, problem);
  }
  for (const { key } of taints) {
    const problem = managedKeyProblem(key);
    if (problem) refuse(scope, "A taint's key", key, problem);
  }
}
