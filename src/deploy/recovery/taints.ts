import { describeCluster } from "../../clients/aws/cluster.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import type { State, StateResource } from "../../clients/engine/state.ts";
import { waitFor } from "../../clients/wait.ts";
import { inStep } from "../../values/events.ts";
import type { Run } from "../run.ts";

const MINUTES_FOR_CLUSTER = 30;

/** A group that takes longer is stuck, and its replacement may hold the cure. */
const MINUTES_FOR_GROUP = 5;

/**
 * An interrupt taints whatever was being created, and the next plan would replace it, though AWS has mostly finished it
 * by now. This keeps all that has not failed; the plan then mends any setting that is missing. True if any was kept.
 */
export async function keepHealthyTainted(run: Run, state: State): Promise<boolean> {
  // A tainted gate did not do its work, and must run again.
  const tainted = state.resources.filter(({ tainted, type }) => tainted && type !== "terraform_data");
  if (tainted.length === 0) return false;
  await inStep(run.emit, "Resume the last run", async (progress) => {
    for (const resource of tainted) {
      progress(resource.address);
      if (await hasFailed(run, resource)) continue;
      await run.workspace.engine.untaint(resource.address);
      run.emit({ type: "note", message: `Keeping ${resource.address}, which the last run left unfinished.` });
    }
  });
  return true;
}

async function hasFailed({ aws, project, signal }: Run, resource: StateResource): Promise<boolean> {
  const clusterName = project.spec.name;
  const eks = await aws.eks();
  const settled = async (status: () => Promise<string | undefined>, minutes: number): Promise<string> =>
    (await waitFor(() => status().then((now = "GONE") => now !== "CREATING" && now), minutes, signal)) ?? "FAILED";
  if (resource.type === "aws_eks_cluster") {
    return (
      (await settled(async () => (await describeCluster(aws, clusterName))?.status, MINUTES_FOR_CLUSTER)) === "FAILED"
    );
  }
  if (resource.type === "aws_eks_node_group") {
    const nodegroupName = resource.text("id")?.split(":")[1];
    const status = async () =>
      (await unlessNotFound(eks.describeNodegroup({ clusterName, nodegroupName })))?.nodegroup?.status;
    return (await settled(status, MINUTES_FOR_GROUP)).endsWith("FAILED");
  }
  if (resource.type === "aws_eks_addon") {
    const described = await unlessNotFound(eks.describeAddon({ clusterName, addonName: resource.text("addon_name") }));
    return described?.addon?.status === "CREATE_FAILED";
  }
  return false;
}
