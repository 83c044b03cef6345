import type { Kube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import type { Design } from "../../design/design.ts";
import { AUTOSCALER_SERVICE_ACCOUNT } from "../../design/identities.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { filled, type Observed } from "../planning/observed.ts";
import type { Run } from "../run.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { addonHealth, lateGroups } from "./readiness.ts";

/** What an apply saw at its end. */
export interface Proof {
  readonly groups: ReadonlyArray<{ readonly name: string; readonly readyNodes: number }>;
  /** Each of these is ACTIVE. */
  readonly addons: ReadonlyArray<{ readonly name: string; readonly version: string }>;
  /** No check found a break between one of these ServiceAccounts and its role. */
  readonly identities: ReadonlyArray<{ readonly serviceAccount: string; readonly roleArn: string }>;
}

/** As long as EKS gives a managed group's nodes to join. */
const MINUTES_TO_WAIT = 15;

interface Look extends Omit<Proof, "identities"> {
  /** What is not healthy yet, each with how it stands. */
  readonly late: ReadonlyMap<string, string>;
}

export function prove(
  run: Run,
  design: Design,
  observed: Observed,
  kube: Kube,
  diagnostician: Diagnostician,
): Promise<Proof> {
  return inStep(run.emit, "Proof", async (progress) => {
    let standing = "";
    const healthy = await waitFor(
      async () => {
        const seen = await look(run, design, observed, kube);
        standing = [...seen.late].map(([name, state]) => `${name}: ${state}`).join("; ");
        if (standing) progress(standing);
        await diagnostician.consider([...seen.late.keys()]);
        return seen.late.size === 0 && seen;
      },
      MINUTES_TO_WAIT,
      run.signal,
    );
    if (!healthy)
      throw new HawserError(
        "operation",
        `Not healthy after ${MINUTES_TO_WAIT} minutes. ${standing}. Run \`hawser doctor\`.`,
      );
    return {
      groups: healthy.groups,
      addons: healthy.addons,
      identities: await proveIdentities(run, design, observed, diagnostician),
    };
  });
}

async function look({ aws }: Run, design: Design, { state }: Observed, kube: Kube): Promise<Look> {
  const [groups, addons, autoscaler] = await Promise.all([
    lateGroups(aws, kube, design.groups, state),
    addonHealth(
      aws,
      design.name,
      design.addons.map(({ name }) => name),
    ),
    isAutoscalerLate(design, kube),
  ]);
  // With no node to run them, add-ons that were kept are degraded, and that is as the spec says.
  const canRun = design.hasGeneralNodes;
  const late = new Map<string, string>([
    ...groups.late,
    ...addons
      .filter(({ status }) => status !== "ACTIVE" && (canRun || status !== "DEGRADED"))
      .map(({ name, status, issues }) => [name, [status, ...issues].join(", ")] as const),
    ...(autoscaler && canRun ? [[AUTOSCALER_SERVICE_ACCOUNT, "not available"] as const] : []),
  ]);
  return {
    late,
    groups: groups.ready.map(({ name, nodes }) => ({ name, readyNodes: nodes })),
    addons: addons.filter(({ status }) => status === "ACTIVE").map(({ name, version }) => ({ name, version })),
  };
}

async function isAutoscalerLate({ autoscaler }: Design, kube: Kube): Promise<boolean> {
  if (!autoscaler?.install) return false;
  const { metadata, status, spec } =
    (await kube.get({ kind: "Deployment", namespace: autoscaler.namespace, name: AUTOSCALER_SERVICE_ACCOUNT })) ?? {};
  const counts = [status?.replicas, status?.updatedReplicas, status?.availableReplicas];
  return status?.observedGeneration !== metadata?.generation || counts.some((count = 0) => count !== spec?.replicas);
}

/** An add-on's identity is proved by the add-on's health. The others have no pod to show it, so the rules must. */
async function proveIdentities(
  run: Run,
  design: Design,
  observed: Observed,
  diagnostician: Diagnostician,
): Promise<Proof["identities"]> {
  const bound = design.identities.filter(
    ({ madeBy, addon = "" }) => madeBy !== "user" && !design.putOff.includes(addon),
  );
  const names = bound.filter(({ madeBy }) => madeBy === "hawser").map(({ namespace, name }) => `${namespace}/${name}`);
  const subjects = new Set(names.map((name) => `ServiceAccount ${name}`));
  const broken = subjects.size === 0 ? [] : await diagnostician.errors((subject) => subjects.has(subject));
  diagnostician.tell(broken);
  const whole = bound.map(({ namespace, name, role }) => ({
    serviceAccount: `${namespace}/${name}`,
    roleArn: role.arn,
  }));
  return filled(
    whole.filter(({ serviceAccount }) => !broken.some(({ subject }) => subject.endsWith(` ${serviceAccount}`))),
    run,
    design,
    observed,
  );
}
