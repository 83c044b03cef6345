import type { Kube } from "../../clients/kube/index.ts";
import type { InstallsPlan } from "../../installs/plan-installs.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { awaitAccess } from "../gate.ts";
import type { Half } from "../installs.ts";
import { judgeLosses } from "../losses/index.ts";
import { requireClusterRights } from "../planning/cluster-rights.ts";
import { readKubernetesPlan } from "../planning/kubernetes-half.ts";
import type { Prepared } from "../planning/prepare.ts";
import { endpointChanges } from "../steps/way-in.ts";

const SO_FAR = "Only the way into the cluster was changed.";

/** Once the way in has changed. If the plan could not read the cluster, what it left unjudged is judged now. */
export function enterCluster(half: Half, prepared: Prepared, kube: Kube): Promise<InstallsPlan> {
  const { design, observed, changes, consent } = prepared;
  return inStep(half.emit, "Enter the cluster", async () => {
    await awaitAccess(kube, half.signal, half.cluster, { justChanged: endpointChanges(changes).length > 0 }).catch(
      (error: unknown) => {
        if (!(error instanceof HawserError)) throw error;
        const undo = "To undo that, put the spec back and apply it.";
        throw new HawserError("operation", `${error.message} ${SO_FAR} ${undo}`, { cause: error });
      },
    );
    if (!changes.unread) return changes.installs;
    const { kubernetes, installs } = await readKubernetesPlan({ ...half, kube });
    const proposal = { ...changes, design, state: observed.state, kubernetes };
    await requireClusterRights(kube, proposal, SO_FAR);
    const findings = [...installs.findings, ...(await judgeLosses(half, kube, proposal, consent)).findings];
    for (const finding of findings) half.emit({ type: "finding", finding });
    if (findings.length > 0) throw new HawserError("operation", `Stopped by what runs in the cluster. ${SO_FAR}`);
    return installs;
  });
}
