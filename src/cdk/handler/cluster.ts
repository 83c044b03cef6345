import { type Cluster, DescribeClusterCommand, EKSClient } from "@aws-sdk/client-eks";
import { explained, isAccessDenied, unlessNotFound } from "../../clients/aws/errors.ts";
import type { AwsIdentity } from "../../clients/aws/identity.ts";
import { addressOf, connectKube, hasCode, isNewCluster, type Kube, KubeUnreachable } from "../../clients/kube/index.ts";
import type { Environment } from "../../values/environment.ts";
import { clientSettings, patiently } from "./lambda.ts";

export interface FoundCluster {
  readonly description: Cluster;
  /** Resolves once the cluster lets this function in. */
  readonly connect: () => Promise<Kube>;
}

/** Undefined if there is no such cluster. */
export async function findCluster(
  name: string,
  env: Environment,
  signal: AbortSignal,
): Promise<FoundCluster | undefined> {
  const identity = await clientSettings(env);
  const eks = new EKSClient(identity);
  const describe = (): Promise<{ cluster?: Cluster } | undefined> =>
    unlessNotFound(eks.send(new DescribeClusterCommand({ name }), { abortSignal: signal }));
  const answer = await patiently(describe, isAccessDenied, signal).catch((error: unknown) => {
    throw explained(error);
  });
  const description = answer?.cluster;
  return description && { description, connect: () => connect(identity, description, signal) };
}

async function connect(identity: AwsIdentity, cluster: Cluster, signal: AbortSignal): Promise<Kube> {
  const kube = connectKube(identity, addressOf(cluster)).until(signal);
  const probe = (): Promise<unknown> => kube.get({ kind: "ConfigMap", namespace: "kube-system", name: "aws-auth" });
  // A cluster can be ACTIVE before its endpoint answers.
  const mayPass = (error: unknown): boolean =>
    hasCode(error, 401, 403) || (error instanceof KubeUnreachable && isNewCluster(cluster));
  await patiently(probe, mayPass, signal);
  return kube;
}
