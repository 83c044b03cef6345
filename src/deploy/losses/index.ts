import { isWaived } from "../../checks/index.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { waiversOf } from "../../project/waivers.ts";
import type { ParsedSpec } from "../../spec/parse.ts";
import { formatPath } from "../../spec/source.ts";
import type { Finding } from "../../values/finding.ts";
import { inWords } from "../../values/in-words.ts";
import { isShutOut } from "../planning/kubernetes-half.ts";
import { budgetFindings, drainedGroups } from "./budgets.ts";
import { computeThreats } from "./compute.ts";
import { identityThreats } from "./identities.ts";
import { networkThreats } from "./network.ts";
import { nodeThreats } from "./nodes.ts";
import type { Proposal } from "./proposal.ts";
import { storageThreats } from "./storage.ts";
import type { Threat } from "./threat.ts";
import { readWorkloads, type Workloads } from "./workloads.ts";

export interface Consent {
  /** The names of the losses that the user accepts. */
  readonly losses: readonly string[];
  readonly waivers: readonly string[];
}

export function consentOf(
  project: ParsedSpec,
  { allowReplace = [], ignore }: { readonly allowReplace?: readonly string[]; readonly ignore?: readonly string[] },
): Consent {
  return { losses: allowReplace, waivers: waiversOf(project, ignore) };
}

export interface Judgement {
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

export const NO_LOSSES: Judgement = { findings: [], notes: [] };

function threatsOf(proposal: Proposal): Threat[] {
  return [storageThreats, identityThreats, networkThreats, nodeThreats, computeThreats].flatMap((threats) =>
    threats(proposal),
  );
}

/** Reads the workloads only if the proposal takes something that they may need. */
export async function judgeLosses(
  { project, aws }: { readonly project: ParsedSpec; readonly aws: Aws },
  kube: Kube,
  proposal: Proposal,
  consent: Consent,
): Promise<Judgement> {
  if (threatsOf(proposal).length === 0 && drainedGroups(proposal).length === 0) return NO_LOSSES;
  try {
    return lossesOf(project, proposal, await readWorkloads(aws, kube, proposal), consent);
  } catch (error) {
    if (!isShutOut(error)) throw error;
    return unjudged(project, proposal, error.message, consent);
  }
}

export function lossesOf(project: ParsedSpec, proposal: Proposal, workloads: Workloads, consent: Consent): Judgement {
  const named = new Set<string>();
  const losses = threatsOf(proposal).flatMap((threat) => {
    const dependents = threat.dependents(workloads).filter((one) => !threat.isKnockOn || !named.has(one));
    for (const one of dependents) named.add(one);
    return dependents.length > 0 ? [{ threat, effect: `${inWords(dependents)} ${threat.harm}` }] : [];
  });
  const budgets = budgetFindings(project, proposal, workloads).filter((one) => !isWaived(one, consent.waivers));
  const refused = losses.filter(({ threat }) => !isAccepted(threat, consent));
  return {
    findings: [...refused.map(({ threat, effect }) => refusal(project, threat, `${effect}.`)), ...budgets],
    notes: losses.filter((loss) => !refused.includes(loss)).map(({ effect }) => `As you allowed, ${effect}.`),
  };
}

/** EKS honours a budget by itself, so only a loss is refused for want of a look. */
export function unjudged(project: ParsedSpec, proposal: Proposal, reason: string, consent: Consent): Judgement {
  const byName = new Map(
    threatsOf(proposal)
      .toReversed()
      .map((threat) => [formatPath(threat.path), threat]),
  );
  const open = [...byName.values()].toReversed().filter((threat) => !isAccepted(threat, consent));
  const wayForward = "Run this as someone who can read the cluster, from where it can be reached";
  return {
    findings: open.map((threat) =>
      refusal(project, { ...threat, wayForward }, `what depends on that could not be read. ${reason}`),
    ),
    notes: drainedGroups(proposal).length > 0 ? [`Disruption budgets could not be read. ${reason}`] : [],
  };
}

function isAccepted({ path }: Threat, { losses }: Consent): boolean {
  return losses.includes(formatPath(path));
}

function refusal({ locate }: ParsedSpec, { path, action, wayForward }: Threat, effect: string): Finding {
  return {
    rule: "destructive-replace",
    severity: "error",
    subject: formatPath(path),
    message: `This plan would ${action}, and ${effect}`,
    fix: `${wayForward}. If you mean it, pass --allow-replace ${formatPath(path)}.`,
    location: locate(path),
  };
}
