import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { StateResource } from "../../clients/engine/state.ts";
import { waitFor } from "../../clients/wait.ts";
import { inStep } from "../../values/events.ts";
import type { Run } from "../run.ts";
import { statusOf } from "./taints.ts";

/** As long as the provider waits for a roll. */
const MINUTES = 60;

const PARTS = ["aws_eks_node_group", "aws_eks_fargate_profile", "aws_eks_capability"];

/** An add-on's update may never end, for want of nodes, and that does not hold up its deletion. */
function mustBeIdle({ type, action }: PlannedChange): boolean {
  if (action === "update") return [...PARTS, "aws_eks_addon"].includes(type);
  return (action === "delete" || action === "replace") && PARTS.includes(type);
}

/** EKS goes on with a roll or a deletion that an interrupted run began, and refuses to change that part meanwhile. */
export async function awaitBusyParts(run: Run, changes: readonly PlannedChange[]): Promise<void> {
  const addresses = changes.filter(mustBeIdle).map(({ address }) => address);
  if (addresses.length === 0) return;
  const { resources } = await run.workspace.state();
  for (const part of resources.filter(({ address }) => addresses.includes(address))) await awaitPart(run, part);
}

async function awaitPart(run: Run, part: StateResource): Promise<void> {
  const isIdle = async (): Promise<boolean> => !/^(UPDATING|DELETING)$/.test((await statusOf(run, part)) ?? "");
  if (await isIdle()) return;
  await inStep(run.emit, `Wait for ${part.address}, which EKS is still changing`, () =>
    waitFor(isIdle, MINUTES, run.signal),
  );
}
