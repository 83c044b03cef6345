import { Duration, Resource, Stack } from "aws-cdk-lib";
import { CfnRule } from "aws-cdk-lib/aws-events";
import * as iam from "aws-cdk-lib/aws-iam";
import { CfnQueuePolicy, Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct, type IDependable } from "constructs";
import { karpenter as controller } from "../eks/controllers/karpenter.ts";
import { INTERRUPTIONS, QUEUE_RETENTION_SECONDS, queuePolicy } from "../eks/karpenter.ts";
import { admits, CAPACITY_TYPE_LABEL } from "../eks/pools.ts";
import { nodeTrust } from "../eks/roles.ts";
import type { ControllerProps } from "./controller-props.ts";
import type { KarpenterPoolOptions } from "./pool-props.ts";
import { admitNodes } from "./private/access.ts";
import { askAccount } from "./private/account-resources.ts";
import { installController } from "./private/controllers.ts";
import { expectNodes, expectWindows } from "./private/core-addons.ts";
import { checkPool, karpenterPool } from "./private/karpenter-pools.ts";
import type { Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { routesOf, systemOf } from "./private/pools.ts";
import { grantNodeRights, roleTrusting } from "./private/roles.ts";
import { fail } from "./private/validate.ts";

export interface KarpenterProps extends ControllerProps {
  /**
   * NodePools by name, each with a class of its own. With `{}`, write your own with `Manifest`.
   * @default - one, `general`
   */
  readonly pools?: Readonly<Record<string, KarpenterPoolOptions>>;
  /**
   * The role of its Linux nodes. It gets the policies that nodes need, unless it is imported.
   * @default - a new role
   */
  readonly nodeRole?: iam.IRole;
}

interface NodeIdentity {
  readonly role: iam.IRole;
  readonly profile: iam.CfnInstanceProfile;
  readonly access: IDependable;
}

/** Karpenter, with its roles, its queue and its pools. It runs on `Nodes` or Fargate, never on a node of its own. */
export class Karpenter extends Resource {
  /** The controller's role. */
  readonly role: iam.IRole;
  /** The role of its Linux nodes. */
  readonly nodeRole: iam.IRole;
  /** For the `instanceProfile` of an EC2NodeClass of your own. */
  readonly instanceProfileName: string;

  constructor(scope: Construct, id: string, props: KarpenterProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    if (link.traits.hasAutoMode)
      fail(this, "Auto Mode is a Karpenter that EKS runs, and the two would share their CRDs. Use autoMode.pools.");
    const given = Object.entries(props.pools ?? { general: {} });
    for (const [name, pool] of given) checkPool(this, link, name, pool);
    const hasWindows = given.some(([, pool]) => systemOf(pool) === "windows");
    if (hasWindows) expectWindows(this, link);
    expectNodes(this, link);
    const linux = nodeIdentity(new Construct(this, "Nodes"), link, "EC2_LINUX", props.nodeRole);
    const windows = hasWindows ? nodeIdentity(new Construct(this, "WindowsNodes"), link, "EC2_WINDOWS") : undefined;
    const identities = windows ? [linux, windows] : [linux];
    const pools = given.map(([name, pool]) => {
      const { profile } = (systemOf(pool) === "windows" && windows) || linux;
      return karpenterPool(new Construct(this, `Pool-${name}`), link, { name, pool, profile: profile.ref });
    });
    const takesSpot = pools.some(({ settings }) => admits(settings.requirements, CAPACITY_TYPE_LABEL, "spot"));
    const spotRole = takesSpot ? [askAccount(this, link, { name: "SpotRole", rights: "Spot", properties: {} })] : [];
    const interruptions = new Construct(this, "Interruptions");
    const karpenter = {
      queue: interruptionQueue(interruptions).queueName,
      pools: pools.flatMap(({ objects }) => objects),
      nodeRoles: identities.map(({ role }) => role.roleArn),
      keys: [...new Set(given.flatMap(([, { disk }]) => disk?.key?.keyArn ?? []))],
    };
    const { role, chart, followUp } = installController(this, link, { controller, props, karpenter });
    // On the chart, since a pool of the user's own can launch as soon as that runs.
    chart.node.addDependency(
      ...[interruptions, link.readyForNodes, ...spotRole],
      ...identities.flatMap(({ role, profile, access }) => [role, profile, access]),
      ...given.map(([, pool]) => routesOf(this, link, pool)),
    );
    for (const { settings, os } of pools)
      if (followUp && os === "linux") link.addCapacity({ group: followUp, taints: settings.taints, isPool: true });
    this.role = role as iam.IRole;
    this.nodeRole = linux.role;
    this.instanceProfileName = linux.profile.ref;
  }
}

function nodeIdentity(
  scope: Construct,
  link: Link,
  type: "EC2_LINUX" | "EC2_WINDOWS",
  brought?: iam.IRole,
): NodeIdentity {
  const role = brought ?? roleTrusting(scope, "Role", nodeTrust(Stack.of(scope).partition));
  grantNodeRights(scope, link, role);
  const profile = new iam.CfnInstanceProfile(scope, "Profile", { roles: [role.roleName] });
  return { role, profile, access: admitNodes(scope, link, role, type) };
}

function interruptionQueue(scope: Construct): Queue {
  const retentionPeriod = Duration.seconds(QUEUE_RETENTION_SECONDS);
  const queue = new Queue(scope, "Queue", { encryption: QueueEncryption.SQS_MANAGED, retentionPeriod });
  const rules = Object.entries(INTERRUPTIONS).map(
    ([name, { source, type }]) =>
      new CfnRule(scope, name, {
        eventPattern: { source: [source], "detail-type": [type] },
        targets: [{ id: "queue", arn: queue.queueArn }],
      }),
  );
  const policyDocument = queuePolicy(
    queue.queueArn,
    rules.map(({ attrArn }) => attrArn),
  );
  new CfnQueuePolicy(scope, "Policy", { queues: [queue.queueUrl], policyDocument });
  return queue;
}
