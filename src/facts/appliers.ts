import type { NodeSet } from "./compute.ts";
import type { Fact, Id, Thing } from "./fact.ts";

/** A Lambda function through which CloudFormation applies manifests, charts and patches. */
export interface Applier extends Thing, Pick<NodeSet, "name" | "subnets" | "securityGroups" | "publicIps"> {
  /** The principal that it enters the cluster as. */
  readonly role: Fact<Id>;
  /** That principal creates the cluster. */
  readonly isCreator: boolean;
  readonly inVpc: Fact<boolean>;
  readonly hasProxy?: boolean;
  /** The AWS services that it calls. */
  readonly services: readonly string[];
  /** Where it fetches charts. */
  readonly repositories: readonly string[];
}
