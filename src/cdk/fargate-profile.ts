import { Resource } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import { CfnFargateProfile } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { FARGATE_POLICY, fargateTrust } from "../eks/fargate.ts";
import type { AnyCluster } from "./any-cluster.ts";
import { expectNodes } from "./private/core-addons.ts";
import { keyOf, type Link, shortHash } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { canWaitFor } from "./private/order.ts";
import { restOf } from "./private/rest-of.ts";
import { attachAwsPolicies, policyScopeOf, roleTrusting } from "./private/roles.ts";
import { checkAsInSpec } from "./private/spec-rules.ts";
import { fail } from "./private/validate.ts";

export interface FargateSelector {
  /** `*` and `?` are wildcards, in labels too. */
  readonly namespace: string;
  /**
   * Up to 5 that a pod must also have.
   * @default - every pod of the namespace
   */
  readonly labels?: Readonly<Record<string, string>>;
}

export interface FargateProfileProps {
  readonly cluster: AnyCluster;
  /** It runs the pods that match any of these when they are created. A change replaces the profile, and its pods. */
  readonly selectors: readonly FargateSelector[];
  /**
   * They must be private.
   * @default - the cluster's subnets
   */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The role with which Fargate pulls images.
   * @default - a new role
   */
  readonly role?: iam.IRole;
}

/** Runs pods with no node of yours. If it selects CoreDNS's, that add-on is set up for Fargate. */
export class FargateProfile extends Resource {
  readonly role: iam.IRole;

  constructor(scope: Construct, id: string, props: FargateProfileProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    checkAsInSpec(this, link, { at: ["fargate", "profile"], value: { selectors: props.selectors } });
    const subnets = link.need(this, "vpc", link.traits.vpc).selectSubnets(props.vpcSubnets ?? link.traits.subnets);
    if (subnets.hasPublic && !subnets.isPendingLookup) fail(this, "Fargate takes no public subnet. Give vpcSubnets.");
    if (link.traits.isOurs) expectNodes(this, link);
    this.role = props.role ?? roleTrusting(this, "Role", fargateTrust(policyScopeOf(this, link.name)));
    attachAwsPolicies(this.role, [FARGATE_POLICY]);
    const selectors = inFixedOrder(props.selectors);
    const shape = [
      selectors,
      keyOf(this.role.roleArn, this.role),
      subnets.subnets.map((one) => keyOf(one.subnetId, one)),
    ];
    const profile = new CfnFargateProfile(this, "Resource", {
      clusterName: link.name,
      fargateProfileName: nameOf(this, shape),
      podExecutionRoleArn: this.role.roleArn,
      subnets: subnets.subnetIds,
      selectors,
    });
    profile.node.addDependency(
      link.ready,
      restOf(this.role),
      subnets.internetConnectivityEstablished,
      ...lastProfile(this, link),
    );
    link.addCapacity({ group: profile, taints: [], selectors: props.selectors });
  }
}

/** Any change replaces the profile, so their order must be none. */
function inFixedOrder(selectors: readonly FargateSelector[]): CfnFargateProfile.SelectorProperty[] {
  return selectors
    .map(({ namespace, labels }) => ({
      namespace,
      labels:
        labels &&
        Object.entries(labels)
          .sort()
          .map(([key, value]) => ({ key, value })),
    }))
    .sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
}

/**
 * EKS puts the name into a label of each pod, which one of CloudFormation's making may not fit. It changes with all that
 * replaces the profile, since the successor is made first.
 */
function nameOf(profile: Resource, shape: unknown): string {
  const start =
    profile.node.id
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-+/, "")
      .slice(0, 40) || "profile";
  return `${start}-${shortHash([profile.node.path, profile.stack.resolve(shape)]).toLowerCase()}`;
}

/** EKS makes or deletes one profile of a cluster at a time. */
function lastProfile(scope: Construct, link: Link): Construct[] {
  const profiles = link.capacity.filter(({ selectors, group }) => selectors && canWaitFor(scope, group));
  return profiles.slice(-1).map(({ group }) => group);
}
