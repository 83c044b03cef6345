import { type Live, subjectOf } from "../clients/kube/index.ts";
import type { Install } from "../values/install.ts";
import type { EnvironmentPatch } from "../values/wanted-state.ts";
import type { AuthList, Login } from "./aws-auth/rows.ts";

// These records are stored in clusters. Changing their shape takes a new inventory version.

/** An object that Hawser created. */
export interface ObjectClaim {
  readonly type: "object";
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** An annotation that Hawser set on someone else's object. */
export interface AnnotationClaim extends Omit<ObjectClaim, "type"> {
  readonly type: "annotation";
  readonly key: string;
  readonly value: string;
  readonly previous?: string;
}

/** A ConfigMap that Hawser added to the environment of someone else's workload. */
export interface EnvironmentClaim extends EnvironmentPatch {
  readonly type: "environment";
}

/** A row of aws-auth that Hawser added or, if it has a `previous`, overwrote. */
export interface RowClaim extends Login {
  readonly type: "aws-auth";
  readonly list: AuthList;
  /** An ARN, or an account's id. */
  readonly principal: string;
  readonly previous?: Login;
}

export type ClaimedObject = Omit<ObjectClaim, "type">;

/** An install that Hawser began: all that its removal needs, once the spec no longer has it. It takes format 2. */
export interface InstallClaim extends Omit<Install, "source" | "minutes"> {
  readonly type: "install";
  /** A chart's Helm release, in `namespace`. */
  readonly release?: string;
  /** All of a set of objects. Of a release, which keeps a list of its own, only the workloads. */
  readonly objects: readonly ClaimedObject[];
  /** Set where Hawser wrote the objects. */
  readonly own?: boolean;
  /** The kinds that its CRDs define. */
  readonly defines: ReadonlyArray<Pick<ClaimedObject, "apiVersion" | "kind">>;
  /** The digests of its Jobs that have succeeded. */
  readonly finishedJobs?: readonly string[];
  /** Whether it was given a secret, which its objects may still hold. */
  readonly hasSecrets?: boolean;
}

export type Claim = ObjectClaim | AnnotationClaim | EnvironmentClaim | RowClaim | InstallClaim;
export type ClaimOf<Type extends Claim["type"]> = Extract<Claim, { type: Type }>;

/** Equal for two claims on the same thing, whoever makes them. */
export function keyOf(claim: Claim): string {
  if (claim.type === "aws-auth") return `aws-auth ${claim.list} ${claim.principal.toLowerCase()}`;
  if (claim.type === "install") return installKey(claim);
  const part = claim.type === "annotation" ? claim.key : claim.type === "environment" ? claim.configMap : "";
  return `${claim.type} ${subjectOf(claim)} ${part}`;
}

/** A release stays the same install when the spec comes to ask for it under another key. */
export function installKey({ name, namespace, release }: Pick<InstallClaim, "name" | "namespace" | "release">): string {
  return release ? `release ${namespace}/${release}` : `objects ${name}`;
}

export const MANAGER = "hawser";
const MANAGED_BY = "app.kubernetes.io/managed-by";
export const MADE_BY_HAWSER = { [MANAGED_BY]: MANAGER };

/** An inventory alone is no proof: the object may since have been made anew, or adopted by a Helm release. */
export function madeByHawser({ metadata }: Pick<Live, "metadata">): boolean {
  const label = metadata.labels?.[MANAGED_BY];
  if (label !== undefined) return label === MANAGER;
  return (
    metadata.managedFields?.some(({ manager, operation }) => manager === MANAGER && operation === "Apply") ?? false
  );
}
