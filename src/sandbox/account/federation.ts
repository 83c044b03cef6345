import { decodeJwt, type JWTPayload, jwtVerify } from "jose";
import { partitionOf } from "../../values/partition.ts";
import { AwsError } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { findPrincipal, trusts } from "./rights.ts";
import { type Identity, sessionOf } from "./sessions.ts";

export const POD_IDENTITY_AUDIENCE = "pods.eks.amazonaws.com";

interface PodClaims {
  readonly "kubernetes.io"?: {
    readonly namespace: string;
    readonly serviceaccount: { readonly name: string };
    readonly pod?: { readonly name: string; readonly uid: string };
  };
}

async function claimsOf(cluster: Cluster | undefined, token: string): Promise<(JWTPayload & PodClaims) | undefined> {
  if (!cluster) return undefined;
  const verified = jwtVerify<PodClaims>(token, cluster.plane.keys.tokenKey, { issuer: cluster.issuer });
  return verified.then(({ payload }) => payload).catch(() => undefined);
}

function issuerOf(token: string): string {
  try {
    return decodeJwt(token).iss ?? "";
  } catch {
    throw new AwsError(400, "InvalidIdentityToken", "The ID Token provided is not a valid JWT.");
  }
}

/** AssumeRoleWithWebIdentity, for the tokens of this sandbox's clusters. */
export async function assumeWithToken(
  world: World,
  roleArn: string,
  token: string,
  sessionName: string,
): Promise<Identity> {
  const view = await world.moto.view();
  const issuer = issuerOf(token);
  const host = issuer.replace("https://", "");
  const provider = `${roleArn.split(":").slice(0, 5).join(":")}:oidc-provider/${host}`;
  const audiences = view.audiences[provider];
  if (!audiences)
    throw new AwsError(400, "InvalidIdentityToken", `No OpenIDConnect provider found in your account for ${issuer}`);
  const claims = await claimsOf(
    world.clusters.find((cluster) => cluster.issuer === issuer),
    token,
  );
  if (!claims)
    throw new AwsError(400, "InvalidIdentityToken", "Couldn't verify the token with your identity provider's key");
  const audience = [claims.aud ?? []].flat().find((candidate) => audiences.includes(candidate));
  if (!audience) throw new AwsError(400, "InvalidIdentityToken", "Incorrect token audience");
  const role = findPrincipal(view, roleArn);
  const context = {
    [`${host}:sub`]: claims.sub ?? null,
    [`${host}:aud`]: audience,
    "sts:RoleSessionName": sessionName,
  };
  const request = { action: "sts:AssumeRoleWithWebIdentity", caller: { federated: provider }, context };
  if (role?.arn === roleArn && trusts(role, request)) return sessionOf(role, sessionName);
  throw new AwsError(403, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity");
}

/** The EKS Auth API's AssumeRoleForPodIdentity. */
export async function assumeForPod(world: World, cluster: Cluster, token: string): Promise<Identity> {
  const claims = await claimsOf(cluster, token);
  const subject = claims?.["kubernetes.io"];
  if (!subject?.pod || ![claims?.aud].flat().includes(POD_IDENTITY_AUDIENCE)) {
    throw new AwsError(
      400,
      "InvalidTokenException",
      "The token included in the request is not valid for a pod of this cluster.",
    );
  }
  const association = cluster.associationFor(subject.namespace, subject.serviceaccount.name);
  if (!association)
    throw new AwsError(
      404,
      "ResourceNotFoundException",
      "The token included in the request has no service account role association for it.",
    );
  const tags = {
    "eks-cluster-arn": cluster.arn,
    "eks-cluster-name": cluster.name,
    "kubernetes-namespace": subject.namespace,
    "kubernetes-service-account": subject.serviceaccount.name,
    "kubernetes-pod-name": subject.pod.name,
    "kubernetes-pod-uid": subject.pod.uid,
  };
  const requestTags = Object.entries(tags).map(([key, value]) => [`aws:RequestTag/${key}`, value]);
  const context = { ...Object.fromEntries(requestTags), "aws:SourceArn": cluster.arn, "aws:SourceAccount": ACCOUNT };
  const role = findPrincipal(await world.moto.view(), association.roleArn);
  const services = ["pods.eks.amazonaws.com", `pods.eks.${partitionOf(cluster.region).dnsSuffix}`];
  const allows = (action: string): boolean =>
    services.some((service) => role && trusts(role, { action, caller: { service }, context }));
  if (!role || !allows("sts:AssumeRole") || !allows("sts:TagSession")) {
    throw new AwsError(
      400,
      "AccessDeniedException",
      "Unauthorized Exception! EKS does not have permissions to assume the associated role.",
    );
  }
  return sessionOf(role, `eks-${cluster.name}-${subject.pod.name}`.slice(0, 64), tags);
}
