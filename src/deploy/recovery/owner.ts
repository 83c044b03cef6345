import { subjectOf } from "../../clients/kube/index.ts";
import { titleOf } from "../../installs/installer.ts";
import type { Claim } from "../../reconcile/claims.ts";
import type { OwnedClaim } from "../../reconcile/inventory.ts";
import { withoutRolePath } from "../../values/arn.ts";
import type { Install } from "../../values/install.ts";
import { objectsOf } from "../../values/install.ts";
import type { WantedState } from "../../values/wanted-state.ts";
import { CLUSTER_OWNER, type Found } from "./found.ts";
import { type Claimant, listed, type Neighbour } from "./ownership.ts";

const SPEC_OWNER = /^spec-[0-9a-f]{8}$/;

export interface Traces {
  readonly spec: Claimant;
  /** Whether the spec asks for anything in AWS that it would not share. */
  readonly hasOwnResources: boolean;
  /** Whether the lock shows that this spec has been planned for this cluster before. */
  readonly isLocked: boolean;
  readonly wanted: WantedState;
  readonly installs?: readonly Install[];
  readonly found: readonly Found[];
  /** Absent if the cluster could not be read. */
  readonly claims: readonly OwnedClaim[] | undefined;
  readonly neighbours: readonly Neighbour[];
}

export interface Identified {
  /** Absent if the spec has added nothing yet, or only what needs no ownership record. */
  readonly owner?: string;
  readonly doubt?: string;
  readonly note?: string;
}

/** What one owner has in the cluster and in AWS, and the part of that which the spec does not ask for. */
interface Holdings {
  readonly owner: string;
  readonly wanted: number;
  readonly unwanted: readonly string[];
}

/**
 * Which of the specs that have added to a cluster this one is, once its state is lost. It is the one whose things it
 * asks for. If that one has more, an edit of this spec cannot be told from a second spec that chose the same names.
 */
export function identify(traces: Traces): Identified {
  const { spec, found } = traces;
  const own = found.filter((one) => !one.parent && spec.declares(one) && !spec.wouldShare(one));
  const holdings = holdingsOf(traces);
  const tagged = holdings.filter(({ owner }) => own.some((one) => one.owner === owner));
  if (tagged.length > 0) return choose(tagged);
  const untagged = own.filter(({ owner }) => !owner);
  if (untagged.length > 0) return ofFirstRelease(traces, untagged, holdings);
  const alike = traces.hasOwnResources ? [] : holdings.filter((one) => one.wanted > 0 && one.unwanted.length === 0);
  if (alike.length > 0) return choose(alike);
  const others = holdings.flatMap(({ unwanted }) => unwanted);
  const cure = "If an earlier version of this spec did, put them back in it, apply, and then remove them.";
  return others.length > 0
    ? { note: `Another spec has added ${others.join(", ")}, which stay as they are. ${cure}` }
    : {};
}

function choose(candidates: readonly Holdings[]): Identified {
  const [first, second] = candidates;
  if (second) {
    const owners = candidates.map(({ owner }) => owner).join(" and ");
    return { doubt: `What this spec asks for was made by more than one spec: ${owners}. Keep only what is its own.` };
  }
  if (!first || first.unwanted.length === 0) return { owner: first?.owner };
  return {
    doubt:
      `The spec that made what this one asks for also made ${first.unwanted.join(", ")}. ` +
      "If that was this spec before an edit, put them back, apply, and then edit it. If it was another, rename what is in both.",
  };
}

/** No tag names the owner, so only an ownership record in the cluster can. */
function ofFirstRelease(traces: Traces, untagged: readonly Found[], holdings: readonly Holdings[]): Identified {
  const { spec, found, claims, isLocked, neighbours } = traces;
  if (!claims && subjectsOf(traces).size > 0)
    return { doubt: "Only the cluster can tell which of its objects are this spec's, and it cannot be read." };
  const recorded = holdings.filter(({ owner, wanted }) => wanted > 0 && !found.some((one) => one.owner === owner));
  const whole = recorded.filter(({ unwanted }) => unwanted.length === 0);
  if (recorded.length > 0) return choose(whole.length > 0 ? whole : recorded);
  const isStray = (one: Found): boolean =>
    !one.parent && !one.owner && ![spec, ...neighbours].some(({ declares }) => declares(one));
  if (isLocked || !found.some(isStray)) return {};
  return {
    doubt:
      `Hawser made ${listed(untagged)}, which this spec asks for, and also ${listed(found.filter(isStray))}. Nothing tells which spec made which. ` +
      "If all are this one's, put the rest back in it and apply once. Otherwise apply the other spec first, which marks what is its own.",
  };
}

function holdingsOf(traces: Traces): Holdings[] {
  const { spec, found, claims = [], neighbours } = traces;
  const subjects = subjectsOf(traces);
  const owners = new Set([...found.flatMap(({ owner }) => owner ?? []), ...claims.map(({ owner }) => owner)]);
  return [...owners]
    .filter((owner) => owner !== CLUSTER_OWNER && SPEC_OWNER.test(owner))
    .map((owner) => {
      const things = found.filter((one) => !one.parent && one.owner === owner);
      const objects = claims.flatMap((one) => (one.owner === owner ? (tellingSubject(one.claim) ?? []) : []));
      const strays = things.filter((one) => !spec.declares(one) && !one.mayBeKept);
      const unwanted = [...strays.map((one) => listed([one])), ...objects.filter((subject) => !subjects.has(subject))];
      const asked = things.filter(spec.declares).length + objects.filter((subject) => subjects.has(subject)).length;
      const isNeighbours = neighbours.some((one) =>
        things.some((thing) => one.declares(thing) && !spec.declares(thing)),
      );
      return { owner, wanted: asked, unwanted: isNeighbours && asked === 0 ? [] : unwanted };
    });
}

function rowOf(principal: string): string {
  return `the aws-auth row of ${withoutRolePath(principal).toLowerCase()}`;
}

function subjectsOf({ wanted: { objects: base, awsAuth }, installs = [] }: Traces): Set<string> {
  // The first release recorded the autoscaler object by object.
  const objects = [...base, ...installs.filter(({ controller }) => controller).flatMap(objectsOf)];
  const rows = [...(awsAuth?.roles ?? []), ...(awsAuth?.users ?? [])].map(({ arn }) => arn);
  return new Set([
    ...objects.filter(({ kind }) => kind !== "Namespace").map(({ kind, metadata }) => subjectOf({ kind, ...metadata })),
    ...installs.map(titleOf),
    ...[...rows, ...(awsAuth?.accounts ?? [])].map(rowOf),
  ]);
}

/** Namespaces, patches and the mark of the default class only follow from other things, and many specs claim them. */
function tellingSubject(claim: Claim): string | undefined {
  if (claim.type === "aws-auth") return rowOf(claim.principal);
  if (claim.type === "install") return titleOf(claim);
  const isFollowing = claim.type === "environment" || (claim.type === "annotation" && claim.kind === "StorageClass");
  return isFollowing || claim.kind === "Namespace" ? undefined : subjectOf(claim);
}
