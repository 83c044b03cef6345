import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  DescribeAutoScalingGroupsCommand,
} from "@aws-sdk/client-auto-scaling";
import { evictOnce, podsToMove } from "../../../clients/kube/drain.ts";
import type { Kube, Live } from "../../../clients/kube/index.ts";
import { isReady, nodesByInstance } from "../../../clients/kube/nodes.ts";
import type { HookMetadata } from "../../../values/custom-resource.ts";
import { findCluster } from "../cluster.ts";
import { type ClientSettings, clientSettings, log } from "../lambda.ts";
import { OwnStack, unlessRefused } from "../stacks.ts";
import { atLaunch, type Look, type Member, mayDrain } from "./decide.ts";

/** What a lifecycle hook sends. */
export interface Notice {
  readonly LifecycleTransition?: string;
  readonly AutoScalingGroupName: string;
  readonly LifecycleHookName: string;
  readonly EC2InstanceId: string;
  readonly Time: string;
  /** A `HookMetadata`. */
  readonly NotificationMetadata: string;
}

type Nodes = ReadonlyMap<string | undefined, Live<"Node">>;

/** Looks after the instance of one notice. Each step returns true once there is no more to do. */
export class Tender {
  readonly #notice: Notice;
  readonly #metadata: HookMetadata;
  /** Undefined if the cluster is gone. */
  readonly #kube: Kube | undefined;
  readonly #autoScaling: AutoScalingClient;
  readonly #stack: OwnStack;
  #lastSaid = "";

  private constructor(notice: Notice, metadata: HookMetadata, settings: ClientSettings, kube: Kube | undefined) {
    this.#notice = notice;
    this.#metadata = metadata;
    this.#kube = kube;
    this.#autoScaling = new AutoScalingClient(settings);
    this.#stack = new OwnStack(settings, metadata.stackId);
  }

  static async of(notice: Notice, signal: AbortSignal): Promise<Tender> {
    const metadata = JSON.parse(notice.NotificationMetadata) as HookMetadata;
    const cluster = await findCluster(metadata.clusterName, process.env, signal);
    return new Tender(notice, metadata, await clientSettings(process.env), await cluster?.connect());
  }

  async vouch(): Promise<boolean> {
    const { logicalId, secondsToJoin } = this.#metadata;
    const look = await this.#look(await this.#nodes());
    // The hook is there for its notice alone, and must not slow a group that grows.
    if (look.instance?.state === "Pending:Wait") await this.#release();
    const verdict = atLaunch(look, await this.#stack.status(), secondsToJoin);
    if (verdict === "done") return true;
    if (verdict === "wait")
      return this.#waitFor(look.instance?.isReady ? "an old node's drain" : "its node to be Ready");
    const wasHeard = await this.#stack.signal(logicalId, this.#notice.EC2InstanceId, verdict);
    if (wasHeard) this.#say(`signalled ${verdict}`);
    return true;
  }

  async drain(): Promise<boolean> {
    const [kube, nodes] = [this.#kube, await this.#nodes()];
    const node = nodes.get(this.#notice.EC2InstanceId);
    // A node that is not Ready never confirms that a pod has gone.
    if (!kube || !node || !isReady(node)) return this.#release();
    const { name } = node.metadata;
    const look = await this.#look(nodes);
    if (!mayDrain(look) && (await podsToMove(kube, name)).length > 0) return this.#waitFor("its successor");
    if (!node.spec?.unschedulable) await kube.patch({ kind: "Node", name }, { spec: { unschedulable: true } });
    const block = await evictOnce(kube, name);
    // With the last of a cluster's nodes, a budget would wait for a pod that can never start.
    const isLast = look.desired === 0 && ![...nodes.values()].some((one) => one !== node && takesPods(one));
    return !block || isLast ? this.#release() : this.#waitFor(`its pods: ${block.reason}`);
  }

  async #nodes(): Promise<Nodes> {
    return this.#kube ? nodesByInstance(this.#kube) : new Map();
  }

  async #look(nodes: Nodes): Promise<Look> {
    const { AutoScalingGroupName: name, EC2InstanceId, Time } = this.#notice;
    const describe = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
    const [group] = (await this.#autoScaling.send(describe)).AutoScalingGroups ?? [];
    const members = (group?.Instances ?? []).flatMap(({ InstanceId: id, LifecycleState: state }): Member[] => {
      const registered = nodes.get(id)?.metadata.creationTimestamp;
      const isOld = registered !== undefined && Date.parse(registered) < Date.parse(Time);
      return id && state ? [{ id, state, isReady: isReady(nodes.get(id)), isOld }] : [];
    });
    return {
      instance: members.find(({ id }) => id === EC2InstanceId),
      others: members.filter(({ id }) => id !== EC2InstanceId),
      desired: group?.DesiredCapacity ?? 0,
      secondsSinceNotice: (Date.now() - Date.parse(Time)) / 1000,
    };
  }

  /** Lets Auto Scaling go on. It may have done so already, when the hook's time ran out. */
  async #release(): Promise<true> {
    const { AutoScalingGroupName, LifecycleHookName, EC2InstanceId: InstanceId } = this.#notice;
    const action = { AutoScalingGroupName, LifecycleHookName, InstanceId, LifecycleActionResult: "CONTINUE" };
    await unlessRefused(this.#autoScaling.send(new CompleteLifecycleActionCommand(action)));
    this.#say(`released from ${LifecycleHookName}`);
    return true;
  }

  #waitFor(what: string): false {
    this.#say(`waits for ${what}`);
    return false;
  }

  #say(text: string): void {
    if (text !== this.#lastSaid) log(`${this.#notice.EC2InstanceId} ${text}`);
    this.#lastSaid = text;
  }
}

function takesPods(node: Live<"Node">): boolean {
  return isReady(node) && !node.spec?.unschedulable;
}
