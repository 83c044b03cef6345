import type { Cluster } from "@aws-sdk/client-eks";
import { describeCluster } from "../clients/aws/cluster.ts";
import { openAws } from "../clients/aws/session.ts";
import { connectKube, hasCode, isNewCluster, type Kube, KubeUnreachable, patienceFor } from "../clients/kube/index.ts";
import { waitFor } from "../clients/wait.ts";
import { applyState } from "../reconcile/index.ts";
import { HawserError } from "../values/failure.ts";
import { GATE_FORMAT, type GateOrder } from "../values/gate-order.ts";
import type { WantedState } from "../values/wanted-state.ts";

export const APPLY_FROM_INSIDE = "Apply again from inside the network to finish.";

/** A new access entry takes some seconds to be honoured. */
export const MINUTES_FOR_ACCESS = 1;

/** Puts into Kubernetes what nodes need, once the workloads that it must patch are there. It removes nothing. */
export async function passGate(kube: Kube, wanted: WantedState, minutes: number, signal?: AbortSignal): Promise<void> {
  let missing: readonly string[] = [];
  const patched = async (): Promise<boolean> => {
    missing = (await applyState(kube, wanted, { prune: false })).skipped;
    return missing.length === 0;
  };
  if (await waitFor(patched, minutes, signal)) return;
  throw new HawserError(
    "operation",
    `${missing.join(", ")} did not appear, so the proxy settings could not be added. Check its add-on.`,
  );
}

/**
 * Waits until the cluster lets the caller in, and throws its refusal if it does not. Given its description, a cluster that
 * is new, or whose way in was just changed, also gets time to answer at all.
 */
export async function awaitAccess(
  kube: Kube,
  signal?: AbortSignal,
  cluster?: Cluster,
  { justChanged = false } = {},
): Promise<void> {
  const ask = (): Promise<unknown> => kube.get({ kind: "Namespace", name: "kube-system" });
  const isLetIn = (): Promise<boolean> =>
    ask().then(
      () => true,
      (error: unknown) => !hasCode(error, 401, 403) && Promise.reject(error),
    );
  try {
    if (cluster && (justChanged || isNewCluster(cluster))) await awaitAnswer(kube, cluster, signal);
    if (!(await waitFor(isLetIn, MINUTES_FOR_ACCESS, signal))) await ask();
  } catch (error) {
    throw error instanceof KubeUnreachable
      ? new HawserError("operation", `${error.message} ${APPLY_FROM_INSIDE}`)
      : error;
  }
}

/** Gives a new endpoint its time. Any answer will do, a refusal too. */
export async function awaitAnswer(kube: Kube, cluster: Cluster, signal?: AbortSignal): Promise<void> {
  const started = Date.now();
  const answers = (): Promise<boolean> =>
    kube.get({ kind: "Namespace", name: "kube-system" }).then(
      () => true,
      (error: unknown) => {
        if (!(error instanceof KubeUnreachable)) return true;
        return Date.now() - started >= patienceFor(error, cluster) && Promise.reject(error);
      },
    );
  await waitFor(answers, Number.POSITIVE_INFINITY, signal);
}

/** Carries out the order of a built root's gate. */
export async function runGate(json: string | undefined): Promise<void> {
  if (!json)
    throw new HawserError("input", "Only a root that `hawser build` wrote calls this command. Use `hawser apply`.");
  const order: GateOrder = JSON.parse(json);
  if (order.format > GATE_FORMAT) throw new HawserError("input", "A newer Hawser built this root. Upgrade Hawser.");
  const aws = await openAws({ region: order.region });
  const kube = connectKube(aws, order.cluster);
  await awaitAccess(kube, undefined, await describeCluster(aws, order.cluster.name));
  await passGate(kube, order.wanted, 5);
}
