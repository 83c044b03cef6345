import { partitionOf } from "../../values/partition.ts";
import { assumeForPod, assumeWithToken } from "../account/federation.ts";
import type { HttpAnswer } from "../account/moto.ts";
import { findPrincipal, permissionsOf, requestBy, trusts } from "../account/rights.ts";
import { type Identity, sessionOf } from "../account/sessions.ts";
import type { World } from "../model/world.ts";
import { clusterNamed } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import type { Call, ParsedCall } from "./call.ts";
import { AwsError, jsonAnswer, notModelled, xmlAnswer } from "./errors.ts";

function result({ action }: ParsedCall, content: object): HttpAnswer {
  return xmlAnswer({ [`${action}Response`]: { [`${action}Result`]: content } });
}

function userIdOf({ principalId, sessionName }: Identity): string {
  return sessionName ? `${principalId}:${sessionName}` : principalId;
}

function assumed(world: World, call: ParsedCall, identity: Identity): HttpAnswer {
  const issued = world.sessions.issue(identity, Number(call.input.DurationSeconds ?? 3600));
  return result(call, {
    Credentials: {
      AccessKeyId: issued.accessKeyId,
      SecretAccessKey: issued.secretAccessKey,
      SessionToken: issued.sessionToken,
      Expiration: issued.expiration.toISOString(),
    },
    AssumedRoleUser: { Arn: identity.arn, AssumedRoleId: userIdOf(identity) },
  });
}

export async function answerWebIdentity(world: World, call: ParsedCall): Promise<HttpAnswer> {
  const { RoleArn, WebIdentityToken, RoleSessionName } = call.input;
  return assumed(world, call, await assumeWithToken(world, `${RoleArn}`, `${WebIdentityToken}`, `${RoleSessionName}`));
}

export async function answerSts(world: World, call: Call): Promise<HttpAnswer> {
  const { action, caller, input, region } = call;
  if (action === "GetCallerIdentity")
    return result(call, { Arn: caller.arn, Account: ACCOUNT, UserId: userIdOf(caller) });
  if (action !== "AssumeRole") throw notModelled(`sts:${action}`);
  if (input.Policy) throw notModelled("session policies");
  const view = await world.moto.view();
  const role = findPrincipal(view, `${input.RoleArn}`);
  const context = { "sts:ExternalId": input.ExternalId ? `${input.ExternalId}` : null };
  const request = requestBy(caller, region, { action: "sts:AssumeRole", context });
  if (role && trusts(role, request, permissionsOf(findPrincipal(view, caller.principalArn)))) {
    return assumed(world, call, sessionOf(role, `${input.RoleSessionName}`));
  }
  throw new AwsError(
    403,
    "AccessDenied",
    `User: ${caller.arn} is not authorized to perform: sts:AssumeRole on resource: ${input.RoleArn}`,
  );
}

export async function answerEksAuth(world: World, { action, input, region }: Call): Promise<HttpAnswer> {
  if (action !== "AssumeRoleForPodIdentity") throw notModelled(`eks-auth ${action}`);
  const identity = await assumeForPod(world, clusterNamed(world, region, `${input.clusterName}`), `${input.token}`);
  return jsonAnswer({
    audience: `pods.eks.${partitionOf(region).dnsSuffix}`,
    subject: {
      namespace: identity.tags?.["kubernetes-namespace"],
      serviceAccount: identity.tags?.["kubernetes-service-account"],
    },
    assumedRoleUser: { arn: identity.arn, assumeRoleId: userIdOf(identity) },
    credentials: world.sessions.issue(identity),
  });
}
