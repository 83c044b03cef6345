import type { Cluster } from "@aws-sdk/client-eks";
import { HawserError } from "../../values/failure.ts";
import type { ClusterAddress } from "./connection.ts";

/** Where the API server of a described cluster is. */
export function addressOf(cluster: Cluster): ClusterAddress {
  const { name, endpoint, status } = cluster;
  const certificateAuthority = cluster.certificateAuthority?.data;
  if (name && endpoint && certificateAuthority) return { name, endpoint, certificateAuthority };
  throw new HawserError(
    "operation",
    `Cluster ${name} is ${status} and has no API server. Try again when it is ACTIVE.`,
  );
}
