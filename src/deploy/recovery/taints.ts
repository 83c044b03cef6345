import { describeCluster } from "../../clients/aws/cluster.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import type { State, StateResource } from "../../clients/engine/state.ts";
import { without, withTaint } from "../../clients/engine/state-edits.ts";
import { waitFor } from "../../clients/wait.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import type { Run } from "../run.ts";

const MINUTES_FOR_CLUSTER = 30;

/** A group that takes longer is stuck, and its replacement may hold the cure. */
const MINUTES_FOR_GROUP = 5;
const MINUTES_FOR_PART = 10;
const MINUTES_FOR_CAPABILITY = 20;

/**
 * An interrupt taints whatever was being created, and the next plan would replace it, though AWS has mostly finished it
 * by now. The draft keeps all that has not failed; the plan then mends any setting that is missing. What has just been
 * adopted may be as unfinished.
 *
 * Returns the add-ons and Fargate profiles that failed. They leave the draft, for Hawser to delete: the engine would make
 * the successor first, whose name is taken. An add-on has that order from the nodes that depend on it.
 */
export async function settleUnfinished(run: Run, state: State, adopted: readonly string[]): Promise<StateResource[]> {
  // A tainted gate did not do its work, and must run again.
  const doubtful = state.resources.filter(
    ({ tainted, type, address }) => (tainted || adopted.includes(address)) && type !== "terraform_data",
  );
  if (doubtful.length === 0) return [];
  const verdicts = await inStep(run.emit, "Look for unfinished work", () =>
    Promise.all(doubtful.map((resource) => hasFailed(run, resource))),
  );
  const failed = doubtful.filter((_, index) => verdicts[index]);
  const kept = doubtful.filter(({ tainted }, index) => tainted && !verdicts[index]);
  const inTheWay = failed.filter(({ type }) => type === "aws_eks_addon" || type === "aws_eks_fargate_profile");
  for (const { address } of kept)
    run.emit({ type: "note", message: `Keeping ${address}, which the last run left unfinished.` });
  const addressesOf = (resources: readonly StateResource[]): string[] => resources.map(({ address }) => address);
  const judged = withTaint(withTaint(state, addressesOf(kept), false), addressesOf(failed), true);
  await run.workspace.propose(without(judged, addressesOf(inTheWay)));
  return inTheWay;
}

export async function deleteFailed(run: Run, resource: StateResource): Promise<void> {
  const { aws, project, emit, signal } = run;
  const eks = await aws.eks();
  const { name: clusterName, existing } = project.spec;
  const name = nameInCluster(resource);
  const isAddon = resource.type === "aws_eks_addon";
  const title = `${isAddon ? "add-on" : "Fargate profile"} ${name}`;
  await inStep(emit, `Remove the failed ${title}`, async () => {
    // In someone else's cluster an add-on mostly failed on a copy that was there first, and that must stay.
    if (isAddon) await unlessNotFound(eks.deleteAddon({ clusterName, addonName: name, preserve: existing === true }));
    else await unlessNotFound(eks.deleteFargateProfile({ clusterName, fargateProfileName: name }));
    if (await waitFor(async () => !(await statusOf(run, resource)), MINUTES_FOR_PART, signal)) return;
    throw new HawserError("operation", `EKS is still deleting the ${title}. Apply again later.`);
  });
}

/** How long each type may go on being created. An add-on is not awaited, since it may wait for nodes. */
const MINUTES: Readonly<Record<string, number>> = {
  aws_eks_cluster: MINUTES_FOR_CLUSTER,
  aws_eks_node_group: MINUTES_FOR_GROUP,
  aws_eks_fargate_profile: MINUTES_FOR_PART,
  aws_eks_capability: MINUTES_FOR_CAPABILITY,
};

async function hasFailed(run: Run, resource: StateResource): Promise<boolean> {
  const minutes = MINUTES[resource.type];
  if (minutes === undefined) return (await statusOf(run, resource)) === "CREATE_FAILED";
  const settled = (): Promise<string | false> =>
    statusOf(run, resource).then((now = "GONE") => now !== "CREATING" && now);
  return ((await waitFor(settled, minutes, run.signal)) ?? "CREATE_FAILED").endsWith("FAILED");
}

function nameInCluster(resource: StateResource): string | undefined {
  return resource.text("addon_name") ?? resource.text("capability_name") ?? resource.text("id")?.split(":")[1];
}

/** Absent for what has gone, and for a type that has none. */
export async function statusOf({ aws, project }: Run, resource: StateResource): Promise<string | undefined> {
  const eks = await aws.eks();
  const clusterName = project.spec.name;
  const name = nameInCluster(resource);
  switch (resource.type) {
    case "aws_eks_cluster":
      return (await describeCluster(aws, clusterName))?.status;
    case "aws_eks_node_group":
      return (await unlessNotFound(eks.describeNodegroup({ clusterName, nodegroupName: name })))?.nodegroup?.status;
    case "aws_eks_addon":
      return (await unlessNotFound(eks.describeAddon({ clusterName, addonName: name })))?.addon?.status;
    case "aws_eks_fargate_profile":
      return (await unlessNotFound(eks.describeFargateProfile({ clusterName, fargateProfileName: name })))
        ?.fargateProfile?.status;
    case "aws_eks_capability":
      return (await unlessNotFound(eks.describeCapability({ clusterName, capabilityName: name })))?.capability?.status;
    default:
      return undefined;
  }
}
