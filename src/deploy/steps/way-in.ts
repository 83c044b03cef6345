import { CLUSTER, PRINCIPAL_ENTRIES, PRINCIPAL_POLICIES } from "../../render/addresses.ts";
import { samePrincipal } from "../../values/arn.ts";
import { alters } from "../losses/proposal.ts";
import type { Changes } from "./changes.ts";

const API_RULES = "aws_vpc_security_group_ingress_rule.api";

/** The addresses that change from where the Kubernetes API can be reached. */
export function endpointChanges(changes: Changes): string[] {
  const rules = changes.aws.filter(({ type, label }) => `${type}.${label}` === API_RULES);
  return [
    ...(alters(changes, CLUSTER, /^vpc_config\.(endpoint_|public_access|security_group_ids)/) ? [CLUSTER] : []),
    ...rules.filter(({ action }) => action !== "adopt").map(({ address }) => address),
  ];
}

/** The addresses that give the caller an entry or a policy. Each has the principal at the start of its key. */
export function callersGrants({ aws, caller }: Changes): string[] {
  return aws
    .filter(({ type, label }) => [PRINCIPAL_ENTRIES, PRINCIPAL_POLICIES].includes(`${type}.${label}`))
    .filter(({ address, action }) => action !== "delete" && samePrincipal(address.split(/[" ]/)[1], caller))
    .map(({ address }) => address);
}

/** Whether the plan itself may cure what keeps the caller out of the cluster. */
export function opensWayIn(changes: Changes): boolean {
  return (changes.unread?.cause === "refused" ? callersGrants(changes) : endpointChanges(changes)).length > 0;
}
