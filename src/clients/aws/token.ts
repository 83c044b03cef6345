import aws4 from "aws4";
import { partitionOf } from "../../values/partition.ts";
import type { AwsIdentity } from "./identity.ts";

export interface ClusterToken {
  readonly token: string;
  readonly expires: Date;
}

/** EKS accepts a token for 15 minutes. One is held back, for clocks that differ. */
const LIFETIME = 14 * 60_000;

/** A presigned GetCallerIdentity request, which the cluster sends to STS to learn who calls. Needs no network. */
export async function clusterToken(identity: AwsIdentity, clusterName: string): Promise<ClusterToken> {
  const { region } = identity;
  const { expiration, ...keys } = await identity.credentials();
  // Always the public host: EKS refuses a token for any other, whichever endpoint this machine uses.
  const host = `sts.${region}.${partitionOf(region).dnsSuffix}`;
  const { path } = aws4.sign(
    {
      service: "sts",
      region,
      host,
      path: "/?Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60",
      headers: { "x-k8s-aws-id": clusterName },
      signQuery: true,
    },
    keys,
  );
  return {
    token: `k8s-aws-v1.${Buffer.from(`https://${host}${path}`).toString("base64url")}`,
    expires: new Date(Math.min(Date.now() + LIFETIME, expiration?.getTime() ?? Number.POSITIVE_INFINITY)),
  };
}

/** What kubectl reads from a login command. It refuses an answer in any version but the one that `execInfo` asks for. */
export async function execCredential(identity: AwsIdentity, clusterName: string, execInfo = ""): Promise<object> {
  const { token, expires } = await clusterToken(identity, clusterName);
  return {
    apiVersion: /client\.authentication\.k8s\.io\/\w+/.exec(execInfo)?.[0] ?? "client.authentication.k8s.io/v1beta1",
    kind: "ExecCredential",
    spec: {},
    status: { expirationTimestamp: expires.toISOString().replace(/\.\d+Z$/, "Z"), token },
  };
}
