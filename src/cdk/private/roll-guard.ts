// CloudFormation rolls a self-managed group blindly. Lifecycle hooks tell a function of each launch and each end, and
// it gives the signal for a node that is Ready, and drains one that goes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Duration, FileSystem, Stack } from "aws-cdk-lib";
import type { CfnAutoScalingGroup } from "aws-cdk-lib/aws-autoscaling";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { isWindows } from "../../eks/images.ts";
import { actions, allow } from "../../eks/presets/scope.ts";
import { clusterTag } from "../../eks/tags.ts";
import { type HookMetadata, LAUNCHING, MINUTES_FOR_SUCCESSOR, TERMINATING } from "../../values/custom-resource.ts";
import { MINUTES_TO_DRAIN } from "../../values/install.ts";
import { ClusterAccess, warnIfIsolated } from "./cluster-access.ts";
import { bundledFunction } from "./functions.ts";
import type { Link } from "./link.ts";
import type { NodeSettings } from "./node-settings.ts";
import { restOf } from "./rest-of.ts";
import { attachStatements } from "./roles.ts";
import { isSettled } from "./validate.ts";

/** The queue hands an unfinished notice over again after this, so it is also the longest gap between two looks. */
const ONE_CALL = Duration.minutes(1);
/** If the function does not answer, a new instance goes into service after this. */
const SECONDS_AT_LAUNCH = 120;
/** CloudFormation waits no longer for a batch. */
const LONGEST_PAUSE = Duration.hours(1);

export function timeToJoin({ props, image }: NodeSettings): Duration {
  return (props.rollingUpdate || undefined)?.pause ?? Duration.minutes(isWindows(image.family) ? 20 : 10);
}

export function guardRoll(scope: Construct, settings: NodeSettings, group: CfnAutoScalingGroup): void {
  const { link } = settings;
  const watcher = link.inStack(
    scope,
    "Watcher",
    (shared, id) => new Watcher(shared, id, ClusterAccess.of(scope, link), link),
  );
  const toJoin = timeToJoin(settings);
  const secondsToJoin = (toJoin.isUnresolved() ? LONGEST_PAUSE : toJoin).toSeconds();
  const { stackId } = Stack.of(scope);
  const metadata: HookMetadata = { clusterName: link.name, stackId, logicalId: group.logicalId, secondsToJoin };
  const hook = (
    name: string,
    transition: string,
    seconds: number,
  ): CfnAutoScalingGroup.LifecycleHookSpecificationProperty => ({
    lifecycleHookName: name,
    lifecycleTransition: transition,
    heartbeatTimeout: seconds,
    defaultResult: "CONTINUE",
    notificationTargetArn: watcher.queue.queueArn,
    roleArn: watcher.sender.roleArn,
    notificationMetadata: Stack.of(scope).toJsonString(metadata),
  });
  // Inside the group, since a hook of its own would come after the first launches.
  group.lifecycleHookSpecificationList = [
    ...[group.lifecycleHookSpecificationList ?? []].flat(),
    hook("hawser-launch", LAUNCHING, SECONDS_AT_LAUNCH),
    hook("hawser-drain", TERMINATING, (MINUTES_FOR_SUCCESSOR + MINUTES_TO_DRAIN) * 60),
  ];
  awaitSignals(group, secondsToJoin);
  // It must also outlast the group, whose deletion drains each node.
  group.node.addDependency(restOf(watcher, watcher.queue, watcher.sender), ClusterAccess.of(scope, link));
}

function awaitSignals(group: CfnAutoScalingGroup, secondsToJoin: number): void {
  const { cfnOptions } = group;
  // A node's signal is held back until the one before it has been drained.
  const seconds = Math.min(secondsToJoin + MINUTES_TO_DRAIN * 60, LONGEST_PAUSE.toSeconds());
  const timeout = Duration.seconds(seconds).toIsoString();
  const rolling = cfnOptions.updatePolicy?.autoScalingRollingUpdate;
  if (rolling) {
    const autoScalingRollingUpdate = { ...rolling, waitOnResourceSignals: true, pauseTime: timeout };
    cfnOptions.updatePolicy = { ...cfnOptions.updatePolicy, autoScalingRollingUpdate };
  }
  const first = group.desiredCapacity ?? group.minSize;
  if (isSettled(first) && Number(first) > 0)
    cfnOptions.creationPolicy ??= { resourceSignal: { count: Number(first), timeout } };
}

/** The queue and the function that serve all groups of one cluster in a stack. */
class Watcher extends Construct {
  readonly queue: Queue;
  /** With which Auto Scaling sends to the queue. */
  readonly sender: iam.Role;

  constructor(scope: Construct, id: string, { role, network }: ClusterAccess, link: Link) {
    super(scope, id);
    this.queue = new Queue(this, "Queue", {
      encryption: QueueEncryption.SQS_MANAGED,
      visibilityTimeout: ONE_CALL,
      retentionPeriod: Duration.hours(2),
    });
    const { queueArn } = this.queue;
    const send = new iam.PolicyStatement({ actions: ["sqs:GetQueueUrl", "sqs:SendMessage"], resources: [queueArn] });
    this.sender = new iam.Role(this, "Sender", {
      assumedBy: new iam.ServicePrincipal("autoscaling.amazonaws.com"),
      inlinePolicies: { send: new iam.PolicyDocument({ statements: [send] }) },
    });
    const ofCluster = Object.entries(clusterTag(link.name)).map(([key, value]) => [`aws:ResourceTag/${key}`, value]);
    const policy = attachStatements(this, "Policy", role, [
      allow(actions("sqs", "DeleteMessage", "GetQueueAttributes", "ReceiveMessage"), queueArn),
      allow("autoscaling:DescribeAutoScalingGroups"),
      allow("autoscaling:CompleteLifecycleAction", "*", { StringEquals: Object.fromEntries(ofCluster) }),
      allow(actions("cloudformation", "DescribeStacks", "SignalResource"), Stack.of(this).stackId),
    ]);
    const needs = "autoscaling, cloudformation and eks";
    warnIfIsolated(this, network, { id: "isolated-watcher", work: "drains self-managed nodes", needs });
    const description = "Vouches for new self-managed nodes, and drains old ones";
    const target = bundledFunction(this, { handler: "nodes", description, role, timeout: ONE_CALL, ...network });
    if (target.isBoundToVpc && link.traits.proxy?.caBundle) trust(target, link.traits.proxy.caBundle);
    const source = { target, eventSourceArn: queueArn, reportBatchItemFailures: true };
    new lambda.EventSourceMapping(this, "Notices", source).node.addDependency(policy);
  }
}

/** In a layer, since certificates are too long for a function's environment and for a hook's metadata. */
function trust(target: lambda.Function, caBundle: string): void {
  const folder = FileSystem.mkdtemp("hawser-ca-");
  writeFileSync(join(folder, "proxy-ca.pem"), caBundle);
  target.addLayers(new lambda.LayerVersion(target, "Authority", { code: lambda.Code.fromAsset(folder) }));
  target.addEnvironment("AWS_CA_BUNDLE", "/opt/proxy-ca.pem");
}
