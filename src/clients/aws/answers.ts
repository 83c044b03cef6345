import { HawserError } from "../../values/failure.ts";

/**
 * A field that AWS always gives, though the SDK types every field as optional. An empty id in its place could be sent
 * back to AWS, where it may match everything or nothing.
 *
 * @example answered(cluster.resourcesVpcConfig?.vpcId, "the cluster's VPC")
 */
export function answered<T>(value: T | null | undefined, what: string): T {
  if (value !== undefined && value !== null && value !== "") return value;
  throw new HawserError("operation", `AWS answered without ${what}. Run the command again.`);
}
