import type { Cluster } from "@aws-sdk/client-eks";
import { HawserError } from "../../values/failure.ts";
import { unlessNotFound } from "./errors.ts";
import type { Aws } from "./session.ts";

export async function describeCluster(aws: Aws, name: string): Promise<Cluster | undefined> {
  return (await unlessNotFound((await aws.eks()).describeCluster({ name })))?.cluster;
}

export async function requireCluster(aws: Aws, name: string, cure: string): Promise<Cluster> {
  const cluster = await describeCluster(aws, name);
  if (cluster) return cluster;
  throw new HawserError("operation", `There is no cluster ${name} in ${aws.region}. ${cure}`);
}
