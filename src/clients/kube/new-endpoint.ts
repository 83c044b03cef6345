import type { Cluster } from "@aws-sdk/client-eks";
import { KubeUnreachable } from "./errors.ts";

/** EKS tells only when a cluster was asked for, and takes some ten to twenty minutes to make it. */
const NEW_FOR_MS = 40 * 60_000;

const PATIENCE_MS = 180_000;
const PATIENCE_IF_PRIVATE_MS = 20_000;

export function isNewCluster({ createdAt }: Cluster): boolean {
  return createdAt !== undefined && Date.now() - createdAt.getTime() < NEW_FOR_MS;
}

/**
 * How long this silence may last at an endpoint that was just made or changed: a cluster can be ACTIVE before its name
 * resolves or its port answers. A time-out is also how a private endpoint looks from outside, which no wait cures.
 */
export function patienceFor(error: unknown, { resourcesVpcConfig }: Cluster): number {
  if (!(error instanceof KubeUnreachable) || error.reason === "certificate") return 0;
  const mayBeOutside = error.reason === "timeout" && !resourcesVpcConfig?.endpointPublicAccess;
  return mayBeOutside ? PATIENCE_IF_PRIVATE_MS : PATIENCE_MS;
}
