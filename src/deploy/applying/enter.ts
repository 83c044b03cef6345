import type { Kube } from "../../clients/kube/index.ts";
import { planState } from "../../reconcile/index.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { awaitAccess } from "../gate.ts";
import { judgeLosses } from "../losses/index.ts";
import { requireClusterRights } from "../planning/cluster-rights.ts";
import { type Observed, previewed } from "../planning/observed.ts";
import type { Prepared } from "../planning/prepare.ts";
import type { Run } from "../run.ts";

const SO_FAR = "Only the way into the cluster was changed.";

/** Once the way in has changed. If the plan could not read the cluster, what it left unjudged is judged now. */
export function enterCluster(run: Run, prepared: Prepared, now: Observed, kube: Kube): Promise<void> {
  const { design, observed, changes, consent } = prepared;
  return inStep(run.emit, "Enter the cluster", async () => {
    await awaitAccess(kube, run.signal).catch((error: unknown) => {
      if (!(error instanceof HawserError)) throw error;
      const undo = "To undo that, put the spec back and apply it.";
      throw new HawserError("operation", `${error.message} ${SO_FAR} ${undo}`, { cause: error });
    });
    if (!changes.unread) return;
    const kubernetes = await planState(kube, await previewed(design.kubernetes, run, design, now));
    const proposal = { ...changes, design, state: observed.state, kubernetes };
    await requireClusterRights(kube, proposal, SO_FAR);
    const { findings } = await judgeLosses(run, kube, proposal, consent);
    for (const finding of findings) run.emit({ type: "finding", finding });
    if (findings.length > 0) throw new HawserError("operation", `Stopped by what runs in the cluster. ${SO_FAR}`);
  });
}
