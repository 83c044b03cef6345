import type { Location } from "../values/finding.ts";
import type { Fact, Id, Listing, Thing } from "./fact.ts";

/** A resource that a plan or a template creates or updates. In a plan, its `id` is its address. */
export interface Step extends Thing {
  /** `access` gives a principal an access policy. `pause` is a sleep, or a script that may wait for anything. */
  readonly kind: "cluster" | "compute" | "add-on" | "association" | "entry" | "access" | "pause" | "kubernetes";
  /** The steps that are finished before it starts, directly or through others. */
  readonly waitsFor: Listing<Id>;
  /** Of a `kubernetes` step, as far as they are known. A release's are not. */
  readonly objects?: readonly StepObject[];
  readonly release?: StepRelease;
  /** Whom an `access` step is for, or who applies a `kubernetes` step. */
  readonly principal?: Fact<string>;
  /** Those that its pods run as, each as `namespace/name`. */
  readonly serviceAccounts?: readonly string[];
  /** It fails on an object that exists. */
  readonly onlyCreates?: boolean;
  readonly inTemplate?: true;
}

/** Finds the step of a template's resource, whose logical id other stacks may have too. */
export function stepAlias({ file, address }: Location): Id {
  return `${file} ${address}`;
}

export interface StepObject {
  /** Empty for Kubernetes' own kinds, where the resource's type implies it. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface StepRelease {
  readonly chart: string;
  readonly namespace: string;
  readonly createsNamespace: boolean;
  /** It is not finished until its pods are ready. */
  readonly waits: boolean;
  /** The kinds, other than its own, that its webhooks refuse until its pods are ready. */
  readonly guards: readonly string[];
}
