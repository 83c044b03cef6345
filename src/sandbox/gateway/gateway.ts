import { messageOf } from "../../values/failure.ts";
import type { HttpAnswer, HttpRequest } from "../account/moto.ts";
import { hasExpired } from "../account/sessions.ts";
import { answerEks } from "../eks/api.ts";
import type { World } from "../model/world.ts";
import { answerActivations } from "./activations.ts";
import { type Call, onlyReads, type ParsedCall, parseCall } from "./call.ts";
import { AwsError, errorAnswer, notModelled, xmlAnswer } from "./errors.ts";
import { requireRulesAndQueues } from "./events.ts";
import { firstPageOf, limitRate, withDelays } from "./habits.ts";
import { count, enforceRights, type GatewayHook, injectFaults, paceRepeats, refuseAsTold } from "./hooks.ts";
import { answerLaunch } from "./launches.ts";
import { answerPublicParameters } from "./public-parameters.ts";
import { answerPublicRegistry } from "./public-registry.ts";
import { answerEksAuth, answerSts, answerWebIdentity } from "./sts.ts";

/** moto has many more. These only keep records: none starts a container or calls out. */
const MOTO_SERVICES = new Set([
  ...["ec2", "iam", "kms", "logs", "elasticfilesystem", "autoscaling", "ssm", "s3", "elasticloadbalancing"],
  ...["ecr", "route53", "sqs", "events", "dynamodb", "secretsmanager"],
]);

/** Answers a client outside the sandbox. */
export function answerAws(world: World, http: HttpRequest): Promise<HttpAnswer> {
  return answer(world, http, async (call) => {
    // AWS might not have ended the page there, so the rest costs no call and no token.
    const rest = world.pages.restFor(call);
    if (rest) return rest;
    return firstPageOf(
      world,
      call,
      await pass(world, call, [count, injectFaults, refuseAsTold, limitRate, enforceRights, paceRepeats]),
    );
  });
}

/** Answers one of the sandbox's own pods. */
export function answerPod(world: World, http: HttpRequest): Promise<HttpAnswer> {
  return answer(world, http, (call) => pass(world, call, [enforceRights]));
}

async function pass(world: World, call: Call, hooks: readonly GatewayHook[]): Promise<HttpAnswer> {
  for (const hook of hooks) await hook(world, call);
  return withDelays(world, call, () => serve(world, call));
}

async function answer(world: World, http: HttpRequest, take: (call: Call) => Promise<HttpAnswer>): Promise<HttpAnswer> {
  let service = "";
  try {
    const parsed = parseCall(http);
    service = parsed.service;
    if (parsed.action === "AssumeRoleWithWebIdentity") return await answerWebIdentity(world, parsed);
    return await take(await authenticate(world, parsed));
  } catch (error) {
    if (error instanceof AwsError) return errorAnswer(service, error);
    world.log(error);
    return errorAnswer(service, new AwsError(400, "SandboxFailure", `The sandbox failed: ${messageOf(error)}`));
  }
}

async function authenticate(world: World, call: ParsedCall): Promise<Call> {
  if (!call.accessKeyId)
    throw new AwsError(403, "MissingAuthenticationToken", "Request is missing Authentication Token");
  await world.moto.open(call.region).catch(() => {
    throw notModelled(`the region ${call.region}`);
  });
  const session = await world.sessions.find(call.accessKeyId, call.region, () => world.moto.view());
  if (!session)
    throw new AwsError(403, "InvalidClientTokenId", "The security token included in the request is invalid.");
  if (hasExpired(session.credentials))
    throw new AwsError(403, "ExpiredToken", "The security token included in the request is expired");
  return { ...call, caller: session.identity };
}

async function serve(world: World, call: Call): Promise<HttpAnswer> {
  const { service, action } = call;
  if (service === "eks") return answerEks(world, call);
  if (service === "eks-auth") return answerEksAuth(world, call);
  if (service === "ecr-public") return answerPublicRegistry(call);
  if (service === "sts") return answerSts(world, call);
  if (service === "ec2" && call.input.DryRun === "true")
    throw new AwsError(412, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.");
  if (service === "ec2" && action === "GetConsoleOutput") return consoleOutput(world, `${call.input.InstanceId}`);
  if (!MOTO_SERVICES.has(service) || /^\/(moto-api|latest\/)/.test(call.http.url))
    throw notModelled(`the service ${service}`);
  if (service === "events") requireRulesAndQueues(call);
  const answer = (await answerInMotosPlace(world, call)) ?? (await world.moto.forward(call.http));
  if (!onlyReads(call)) world.moto.changed();
  if (answer.status >= 500) throw notModelled(`this ${service}:${action} call (${String(answer.body).slice(0, 200)})`);
  return answer;
}

async function answerInMotosPlace(world: World, call: Call): Promise<HttpAnswer | undefined> {
  if (call.service !== "ssm") return answerLaunch(world, call);
  return answerPublicParameters(world, call) ?? answerActivations(world, call);
}

function consoleOutput(world: World, instanceId: string): HttpAnswer {
  const output = Buffer.from(world.machines.get(instanceId)?.trouble ?? "").toString("base64");
  return xmlAnswer({ GetConsoleOutputResponse: { instanceId, timestamp: new Date().toISOString(), output } });
}
