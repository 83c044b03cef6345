import type { Cluster } from "@aws-sdk/client-eks";
import { describeCluster } from "../../clients/aws/cluster.ts";
import type { State } from "../../clients/engine/state.ts";
import { addressOf, connectKube, type Kube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import type { Design } from "../../design/design.ts";
import { inStep } from "../../values/events.ts";
import { resolveValues } from "../placeholders.ts";
import type { Run } from "../run.ts";

/** What is there at one moment of a run. */
export interface Observed {
  readonly state: State;
  readonly cluster: Cluster | undefined;
  /** Absent while the cluster has no API server. */
  readonly kube: Kube | undefined;
}

const MINUTES_TO_SETTLE = 60;

export async function observe(run: Run, name = run.project.spec.name): Promise<Observed> {
  const [state, cluster] = await Promise.all([run.workspace.state(), settledCluster(run, name)]);
  const kube =
    cluster?.endpoint && cluster.certificateAuthority?.data ? connectKube(run.aws, addressOf(cluster)) : undefined;
  return { state, cluster, kube: kube?.until(run.signal) };
}

/** EKS goes on with what an interrupted run began, and refuses any other change meanwhile. */
async function settledCluster({ aws, emit, signal }: Run, name: string): Promise<Cluster | undefined> {
  const isBusy = (cluster: Cluster | undefined): boolean =>
    /^(CREATING|UPDATING|DELETING)$/.test(cluster?.status ?? "");
  let cluster = await describeCluster(aws, name);
  if (!isBusy(cluster)) return cluster;
  await inStep(emit, `Wait for the cluster, which is ${cluster?.status?.toLowerCase()}`, () =>
    waitFor(
      async () => {
        cluster = await describeCluster(aws, name);
        return !isBusy(cluster);
      },
      MINUTES_TO_SETTLE,
      signal,
    ),
  );
  return cluster;
}

/** A part of the design with its placeholders filled from what is there now. */
export function filled<T>(value: T, { aws, project }: Run, design: Design, { state, cluster }: Observed): Promise<T> {
  return resolveValues(value, { aws, design, cluster, state, project });
}
