import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { samePrincipal } from "../../values/arn.ts";
import { entryPrincipals, readRows } from "./access.ts";
import { arnInIam } from "./principals.ts";

/** The ARNs and accounts that only aws-auth lets in, and that a move to entries alone would lock out. Reads only. */
export async function rowsWithoutEntry(aws: Aws, kube: Kube, clusterName: string): Promise<string[]> {
  const [rows, entries] = await Promise.all([readRows(kube), entryPrincipals(aws, clusterName)]);
  const uncovered: string[] = [];
  for (const { principal, inert } of rows) {
    if (inert || entries.some((entry) => samePrincipal(entry, principal))) continue;
    if (await arnInIam(aws, principal)) uncovered.push(principal);
  }
  return uncovered;
}
