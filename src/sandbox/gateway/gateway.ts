import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../values/failure.ts";
import type { HttpAnswer, HttpRequest } from "../account/moto.ts";
import { hasExpired } from "../account/sessions.ts";
import type { World } from "../daemon/world.ts";
import { answerEks } from "../eks/api.ts";
import { type Call, onlyReads, type ParsedCall, parseCall } from "./call.ts";
import { AwsError, errorAnswer, notModelled, xmlAnswer } from "./errors.ts";
import { GATEWAY_HOOKS } from "./hooks.ts";
import { answerPublicParameters } from "./public-parameters.ts";
import { answerEksAuth, answerSts, answerWebIdentity } from "./sts.ts";

/** moto has many more. These only keep records: none starts a container or calls out. */
const MOTO_SERVICES = new Set([
  ...["ec2", "iam", "kms", "logs", "elasticfilesystem", "autoscaling", "ssm", "s3", "elasticloadbalancing"],
  ...["ecr", "route53", "sqs", "dynamodb", "secretsmanager"],
]);

const POLL_PAUSE_MS = 250;

export async function answerAws(world: World, http: HttpRequest): Promise<HttpAnswer> {
  let service = "";
  try {
    const parsed = parseCall(http);
    service = parsed.service;
    if (parsed.action === "AssumeRoleWithWebIdentity") return await answerWebIdentity(world, parsed);
    const call = await authenticate(world, parsed);
    for (const hook of GATEWAY_HOOKS) await hook(world, call);
    await paceRepeats(call);
    return await serve(world, call);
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

const recentReads = new Map<string, { count: number; at: number }>();

/** With its sleeps off, a waiter of the provider would poll flat out and starve what it is waiting for. */
async function paceRepeats(call: Call): Promise<void> {
  if (!onlyReads(call) || call.service === "sts" || call.service === "s3") return;
  const now = Date.now();
  for (const [key, { at }] of recentReads) if (now - at > 2 * POLL_PAUSE_MS) recentReads.delete(key);
  const key = `${call.action} ${JSON.stringify(call.input)}`;
  const count = (recentReads.get(key)?.count ?? 0) + 1;
  recentReads.set(key, { count, at: now });
  if (count > 12) await sleep(POLL_PAUSE_MS);
}

async function serve(world: World, call: Call): Promise<HttpAnswer> {
  const { service, action } = call;
  if (service === "eks") return answerEks(world, call);
  if (service === "eks-auth") return answerEksAuth(world, call);
  if (service === "sts") return answerSts(world, call);
  if (service === "ec2" && action === "GetConsoleOutput") return consoleOutput(world, `${call.input.InstanceId}`);
  if (!MOTO_SERVICES.has(service) || /^\/(moto-api|latest\/)/.test(call.http.url))
    throw notModelled(`the service ${service}`);
  const answer =
    (service === "ssm" ? answerPublicParameters(call) : undefined) ?? (await world.moto.forward(call.http));
  if (!onlyReads(call)) world.moto.changed();
  if (answer.status >= 500) throw notModelled(`this ${service}:${action} call (${String(answer.body).slice(0, 200)})`);
  return answer;
}

function consoleOutput(world: World, instanceId: string): HttpAnswer {
  const output = Buffer.from(world.machines.get(instanceId)?.trouble ?? "").toString("base64");
  return xmlAnswer({ GetConsoleOutputResponse: { instanceId, timestamp: new Date().toISOString(), output } });
}
