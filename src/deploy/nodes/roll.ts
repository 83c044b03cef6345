import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { HawserError } from "../../values/failure.ts";
import { type Watching, waitOut } from "../waiting.ts";
import { drainNodes, NODE_PATIENCE } from "./drain.ts";
import { capacityOf, describeGroup, inService, instancesOf, type Member, membersOf, nodesOf } from "./group.ts";
import { outdatedIn } from "./outdated.ts";

/**
 * Replaces a group's outdated instances one at a time, and returns their ids.
 *
 * Each is first put on standby. It keeps running but no longer counts, so the group launches its successor with no
 * change to any size: there is nothing to fight the autoscaler over, and nothing to put back after an interrupt.
 */
export async function rollGroup(aws: Aws, kube: Kube, groupName: string, watching: Watching = {}): Promise<string[]> {
  const autoScaling = await aws.autoScaling();
  const replaced: string[] = [];
  for (;;) {
    const group = await describeGroup(aws, groupName);
    const outdated = (await outdatedIn(aws, group)).filter((id) => !replaced.includes(id));
    const members = await membersOf(kube.until(watching.signal), group);
    const [next] = members.filter(({ id }) => outdated.includes(id)).sort((a, b) => turnOf(a) - turnOf(b));
    if (!next) break;
    watching.onProgress?.(`replacing ${next.id}, ${outdated.length - 1} more to go`);
    if (next.ready && inService(next)) {
      const request = { InstanceIds: [next.id], ShouldDecrementDesiredCapacity: false };
      await autoScaling.enterStandby({ AutoScalingGroupName: groupName, ...request });
    }
    if (next.ready) await awaitCapacity(aws, kube, groupName, next.id, watching);
    await drainNodes(kube, nodesOf([next]), watching);
    await terminate(aws, groupName, next.id);
    replaced.push(next.id);
  }
  if (replaced.length > 0) await awaitCapacity(aws, kube, groupName, undefined, watching);
  return replaced;
}

/** First what serves nobody, which may be the failed successor of an earlier roll; then what that roll had begun. */
function turnOf(member: Member): number {
  return member.ready ? (inService(member) ? 2 : 1) : 0;
}

async function terminate(aws: Aws, groupName: string, id: string): Promise<void> {
  const request = { InstanceId: id, ShouldDecrementDesiredCapacity: false };
  try {
    await (await aws.autoScaling()).terminateInstanceInAutoScalingGroup(request);
  } catch (error) {
    // The autoscaler, or a spot reclaim, may have been quicker.
    if (instancesOf(await describeGroup(aws, groupName)).some(({ InstanceId }) => InstanceId === id)) throw error;
  }
}

async function awaitCapacity(
  aws: Aws,
  kube: Kube,
  groupName: string,
  leaving: string | undefined,
  watching: Watching,
): Promise<void> {
  const look = async (): Promise<string | undefined> => {
    const group = await describeGroup(aws, groupName);
    const members = (await membersOf(kube.until(watching.signal), group)).filter(
      (member) => member.id !== leaving && !member.instance.LifecycleState?.includes("Standby"),
    );
    const serving = members.filter((member) => member.ready && inService(member));
    if (capacityOf(serving) >= (group?.DesiredCapacity ?? 0)) return undefined;
    const late = members.find((member) => !serving.includes(member));
    if (!late) return "the group has launched no successor";
    return late.node ? `node ${late.node.metadata.name} is not Ready` : `instance ${late.id} has not joined`;
  };
  const obstacle = await waitOut(look, { ...watching, patience: watching.patience ?? NODE_PATIENCE });
  if (!obstacle) return;
  const kept = leaving ? ` ${leaving} keeps its pods.` : "";
  throw new HawserError(
    "operation",
    `The roll of ${groupName} stopped: ${obstacle}.${kept} Run \`hawser doctor\`, mend the cause, and apply again.`,
  );
}
