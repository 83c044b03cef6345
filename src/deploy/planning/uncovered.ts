import type { Cluster } from "@aws-sdk/client-eks";
import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { listEntries } from "../../lookups/existing-cluster.ts";
import { AWS_AUTH } from "../../reconcile/aws-auth/config-map.ts";
import { AUTH_LISTS, rowsIn } from "../../reconcile/aws-auth/rows.ts";
import { samePrincipal } from "../../values/arn.ts";

/** The roles, users and accounts that only aws-auth lets in. */
export async function rowsWithoutEntry(aws: Aws, kube: Kube, cluster: Cluster): Promise<string[]> {
  const [map, entries] = await Promise.all([kube.get(AWS_AUTH), listEntries(aws, cluster)]);
  return AUTH_LISTS.flatMap((list) => rowsIn(map?.data ?? {}, list))
    .map(({ principal }) => principal)
    .filter((principal) => principal !== "" && !entries.some((entry) => samePrincipal(entry, principal)));
}
