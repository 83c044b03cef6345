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
const MINUTES_FOR_ADDON = 10;

/**
 * An interrupt taints whatever was being created, and the next plan would replace it, though AWS has mostly finished it
 * by now. The draft keeps all that has not failed; the plan then mends any setting that is missing. What has just been
 * adopted may be as unfinished.
 *
 * Returns the add-ons that failed. They leave the draft, for Hawser to delete: nodes make their successors first, and
 * the engine would pass that order on to an add-on that they depend on, whose name is taken.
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
  const addons = failed.filter(({ type }) => type === "aws_eks_addon");
  for (const { address } of kept)
    run.emit({ type: "note", message: `Keeping ${address}, which the last run left unfinished.` });
  const addressesOf = (resources: readonly StateResource[]): string[] => resources.map(({ address }) => address);
  const judged = withTaint(withTaint(state, addressesOf(kept), false), addressesOf(failed), true);
  await run.workspace.propose(without(judged, addressesOf(addons)));
  return addons;
}

export async function deleteFailedAddon({ aws, project, emit, signal }: Run, addon: StateResource): Promise<void> {
  const eks = await aws.eks();
  const names = { clusterName: project.spec.name, addonName: addon.text("addon_name") };
  await inStep(emit, `Remove the failed add-on ${names.addonName}`, async () => {
    // In someone else's cluster it mostly failed on a copy that was there first, and that must stay.
    await unlessNotFound(eks.deleteAddon({ ...names, preserve: project.spec.existing === true }));
    if (await waitFor(async () => !(await unlessNotFound(eks.describeAddon(names))), MINUTES_FOR_ADDON, signal)) return;
    throw new HawserError("operation", `EKS is still deleting the add-on ${names.addonName}. Apply again later.`);
  });
}

async function hasFailed({ aws, project, signal }: Run, resource: StateResource): Promise<boolean> {
  const clusterName = project.spec.name;
  const eks = await aws.eks();
  const settled = async (status: () => Promise<string | undefined>, minutes: number): Promise<string> =>
    (await waitFor(() => status().then((now = "GONE") => now !== "CREATING" && now), minutes, signal)) ??
    "CREATE_FAILED";
  if (resource.type === "aws_eks_cluster") {
    const status = async (): Promise<string | undefined> => (await describeCluster(aws, clusterName))?.status;
    return (await settled(status, MINUTES_FOR_CLUSTER)).endsWith("FAILED");
  }
  if (resource.type === "aws_eks_node_group") {
    const nodegroupName = resource.text("id")?.split(":")[1];
    const status = async (): Promise<string | undefined> =>
      (await unlessNotFound(eks.describeNodegroup({ clusterName, nodegroupName })))?.nodegroup?.status;
    return (await settled(status, MINUTES_FOR_GROUP)).endsWith("FAILED");
  }
  if (resource.type === "aws_eks_addon") {
    const described = await unlessNotFound(eks.describeAddon({ clusterName, addonName: resource.text("addon_name") }));
    return described?.addon?.status === "CREATE_FAILED";
  }
  return false;
}
