import { type Result, reportOn } from "../../checks/index.ts";
import type { Design } from "../../design/design.ts";
import type { Identity } from "../../design/identities.ts";
import type { Diagnostician, Examination } from "./diagnostician.ts";

export interface IdentityProof {
  /** The link between each of these ServiceAccounts and its role was read, and is whole. */
  readonly identities: ReadonlyArray<{ readonly serviceAccount: string; readonly roleArn: string }>;
  /** The link of each of these is broken, or could not be judged. */
  readonly unproved: ReadonlyArray<{
    readonly serviceAccount: string;
    readonly roleArn: string;
    readonly reason: string;
  }>;
}

/** An active add-on has pods that prove its identity. The others have none to show it, so the rules must. */
export async function proveIdentities(
  design: Pick<Design, "identities" | "putOff">,
  activeAddons: readonly string[],
  diagnostician: Pick<Diagnostician, "examine" | "tell">,
): Promise<IdentityProof> {
  const bound = design.identities.filter(
    ({ madeBy, addon = "" }) => madeBy !== "user" && !design.putOff.includes(addon),
  );
  const toJudge = bound.filter(({ madeBy, addon = "" }) => madeBy === "hawser" || !activeAddons.includes(addon));
  const seen = toJudge.length === 0 ? { results: [], unseen: [] } : await diagnostician.examine();
  const errors = toJudge
    .flatMap((identity) => about(identity, seen))
    .filter(({ verdict }) => verdict.outcome === "error");
  diagnostician.tell(reportOn(errors).findings);
  const links = bound.map((identity) => ({
    link: { serviceAccount: accountOf(identity), roleArn: identity.role.arn },
    reason: toJudge.includes(identity) ? doubtAbout(identity, seen) : undefined,
  }));
  return {
    identities: links.flatMap(({ link, reason }) => (reason ? [] : link)),
    unproved: links.flatMap(({ link, reason }) => (reason ? { ...link, reason } : [])),
  };
}

function accountOf({ namespace, name }: Identity): string {
  return `${namespace}/${name}`;
}

function about(identity: Identity, { results }: Examination): Result[] {
  return results.filter(
    ({ verdict: { subject } }) => subject.kind === "ServiceAccount" && subject.name === accountOf(identity),
  );
}

/** Only checks that passed prove a link: finding nothing is not enough. */
function doubtAbout(identity: Identity, seen: Examination): string | undefined {
  const { findings, undecided, passed } = reportOn(about(identity, seen));
  const unjudged = passed > 0 ? undefined : (seen.unseen[0] ?? "The cluster shows no link between it and a role.");
  return findings[0]?.message ?? undecided[0]?.reason ?? unjudged;
}
