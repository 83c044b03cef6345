import { setTimeout as sleep } from "node:timers/promises";
import { type Result, reportOn, resultsAbout } from "../../checks/index.ts";
import type { Subject } from "../../checks/rule.ts";
import { waitFor } from "../../clients/wait.ts";
import type { Compute } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import { itemsOf } from "../../facts/fact.ts";
import type { Facts } from "../../facts/facts.ts";
import { HawserError } from "../../values/failure.ts";
import type { Report } from "../../values/finding.ts";
import { hasError } from "../../values/finding.ts";
import { inWords } from "../../values/in-words.ts";
import type { Diagnostician, Examination } from "./diagnostician.ts";

/** A pool, a profile or hybrid nodes. None need have a node, so the links that one would join by are judged. */
export interface ComputeProof {
  /** Such as `Pool general`. */
  readonly name: string;
  /** Why it is not proved. Absent if every link was read, and is whole. */
  readonly doubt?: string;
}

/** IAM and EKS may take some seconds to show what was just made. */
const SECOND_LOOK_MS = 10_000;

const MINUTES_TO_SETTLE = 3;

interface Part {
  readonly name: string;
  readonly subject: Subject;
}

/** It throws if two looks in a row find a link broken, since no pod would get a node. */
export async function proveCompute(
  design: Pick<Design, "name" | "compute">,
  diagnostician: Pick<Diagnostician, "examine" | "tell">,
  signal: AbortSignal | undefined,
  firstLook = (): Promise<Examination> => diagnostician.examine(),
): Promise<ComputeProof[]> {
  if (design.compute.every((compute) => partsOf(design, compute, undefined).length === 0)) return [];
  const judge = ({ facts, results, unseen }: Examination): Array<{ name: string; report: Report; unseen?: string }> =>
    design.compute
      .flatMap((compute) => partsOf(design, compute, facts))
      .map(({ name, subject }) => ({
        name,
        report: reportOn(
          facts ? resultsAbout(facts, results, subject).filter((one) => !isStartingNode(facts, one)) : [],
        ),
        unseen: unseen[0],
      }));
  const first = judge(await settled(design, await firstLook(), () => diagnostician.examine(), signal));
  const seen = first.some(({ report }) => hasError(report))
    ? judge(await sleep(SECOND_LOOK_MS, undefined, { signal }).then(() => diagnostician.examine()))
    : first;
  const broken = seen.filter(({ report }) => hasError(report));
  diagnostician.tell(broken.flatMap(({ report }) => report.findings));
  if (broken.length > 0)
    throw new HawserError(
      "operation",
      `No node could join for ${inWords(broken.map(({ name }) => name))}.\nWhat was made is kept: mend the cause, and apply again.`,
    );
  return seen.map(({ name, report: { undecided, passed }, unseen = "The cluster does not show it." }) => {
    const doubt = undecided[0]?.reason ?? (passed > 0 ? undefined : unseen);
    return { name, ...(doubt && { doubt }) };
  });
}

/** A busy pool always has one. It tells nothing of the links, which are judged as in a pool with no node. */
function isStartingNode({ nodeClaims }: Facts, { rule, verdict }: Result): boolean {
  return rule.id === "node-claim-stuck" && verdict.outcome === "undecided" && nodeClaims?.complete === true;
}

/** EKS makes Auto Mode's built-in pools only once the cluster is active, and a controller takes a while over a new one. */
async function settled(
  design: Pick<Design, "name" | "compute">,
  first: Examination,
  look: () => Promise<Examination>,
  signal: AbortSignal | undefined,
): Promise<Examination> {
  const pools = design.compute
    .flatMap((compute) => partsOf(design, compute, undefined))
    .filter(({ subject }) => subject.kind === "node pool")
    .map(({ subject }) => subject.name);
  if (!isSettling(pools, first.facts)) return first;
  let last = first;
  const isSettled = async (): Promise<boolean> => {
    last = await look();
    return !isSettling(pools, last.facts);
  };
  await waitFor(isSettled, MINUTES_TO_SETTLE, signal);
  return last;
}

/** Whether one of these pools, or its class, has yet to appear or to get its controller's verdict. */
export function isSettling(pools: readonly string[], facts: Facts | undefined): boolean {
  if (facts?.nodePools?.complete !== true || facts.nodeClasses?.complete !== true) return false;
  const { nodePools, nodeClasses } = facts;
  return pools.some((name) => {
    const pool = nodePools.items.find((one) => one.name === name);
    const both = [pool, nodeClasses.items.find(({ id }) => id === pool?.nodeClass)];
    const hasFailed = both.some((one) => one?.unmet?.some(({ isFalse }) => isFalse));
    return !hasFailed && both.some((one) => !one?.unmet || one.unmet.some(({ type }) => type === "Ready"));
  });
}

function partsOf({ name: cluster }: Pick<Design, "name">, compute: Compute, facts: Facts | undefined): Part[] {
  const pool = (name: string): Part => ({ name: `Pool ${name}`, subject: { kind: "node pool", name } });
  switch (compute.kind) {
    // Their nodes are counted.
    case "managed":
    case "self-managed":
      return [];
    case "karpenter":
      return compute.pools.map(({ name }) => pool(name));
    case "auto-mode":
      return [...(compute.builtIn?.pools ?? []), ...compute.pools.map(({ name }) => name)].map(pool);
    case "fargate": {
      const inAws = itemsOf(facts?.fargateProfiles).find(
        ({ name }) => name === compute.runsAs || name.replace(/-[0-9a-f]{8}$/, "") === compute.name,
      );
      return [
        {
          name: `Fargate profile ${compute.name}`,
          subject: { kind: "Fargate profile", name: inAws?.name ?? compute.name },
        },
      ];
    }
    case "hybrid":
      return [{ name: "Hybrid nodes", subject: { kind: "hybrid nodes", name: cluster } }];
  }
}
