import type { AutoScaling } from "@aws-sdk/client-auto-scaling";
import type { EC2 } from "@aws-sdk/client-ec2";
import type { EFS } from "@aws-sdk/client-efs";
import type { EKS } from "@aws-sdk/client-eks";
import type { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import type { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { EventBridge } from "@aws-sdk/client-eventbridge";
import type { IAM } from "@aws-sdk/client-iam";
import type { KMS } from "@aws-sdk/client-kms";
import type { Route53 } from "@aws-sdk/client-route-53";
import type { S3 } from "@aws-sdk/client-s3";
import type { SQS } from "@aws-sdk/client-sqs";
import type { SSM } from "@aws-sdk/client-ssm";
import type { STS } from "@aws-sdk/client-sts";
import { parseArn } from "../../values/arn.ts";
import type { Environment } from "../../values/environment.ts";
import { HawserError } from "../../values/failure.ts";
import { explained } from "./errors.ts";
import { type AwsIdentity, type AwsSettings, findIdentity, silenceSdkWarning } from "./identity.ts";
import { Pace } from "./pace.ts";
import { RequestHandler } from "./request-handler.ts";

export interface Caller {
  readonly arn: string;
  readonly account: string;
  readonly partition: string;
}

/**
 * Each client is loaded on first use. Its calls throw the SDK's own errors, except that missing or expired
 * credentials and an unreachable endpoint arrive as a HawserError.
 */
export interface Aws extends AwsIdentity {
  caller(): Promise<Caller>;
  autoScaling(): Promise<AutoScaling>;
  ec2(): Promise<EC2>;
  efs(): Promise<EFS>;
  eks(): Promise<EKS>;
  elb(): Promise<ElasticLoadBalancing>;
  elbv2(): Promise<ElasticLoadBalancingV2>;
  eventBridge(): Promise<EventBridge>;
  iam(): Promise<IAM>;
  kms(): Promise<KMS>;
  route53(): Promise<Route53>;
  s3(): Promise<S3>;
  sqs(): Promise<SQS>;
  ssm(): Promise<SSM>;
  sts(): Promise<STS>;
}

/** With the SDK's back-off, ten attempts outlast about a minute of throttling. */
const ATTEMPTS = 10;

export async function openAws(settings: AwsSettings = {}): Promise<Aws> {
  await silenceSdkWarning();
  const identity = await findIdentity(settings);
  const { region, credentials, env } = identity;
  const config = {
    region,
    credentials,
    ...endpointIn(env),
    profile: settings.profile,
    requestHandler: new RequestHandler(env),
    maxAttempts: Number(env.AWS_MAX_ATTEMPTS) || ATTEMPTS,
    // SQS would else call the host in a queue's URL, whichever endpoint is set.
    useQueueUrlAsEndpoint: false,
  };
  const client = <C extends { middlewareStack: unknown }>(
    load: () => Promise<new (settings: typeof config) => C>,
  ): (() => Promise<C>) => once(async () => explaining(paced(new (await load())(config))));
  const sts = client(async () => (await import("@aws-sdk/client-sts")).STS);
  return {
    ...identity,
    sts,
    caller: once(async () => callerOf(await sts())),
    autoScaling: client(async () => (await import("@aws-sdk/client-auto-scaling")).AutoScaling),
    ec2: client(async () => (await import("@aws-sdk/client-ec2")).EC2),
    efs: client(async () => (await import("@aws-sdk/client-efs")).EFS),
    eks: client(async () => (await import("@aws-sdk/client-eks")).EKS),
    elb: client(async () => (await import("@aws-sdk/client-elastic-load-balancing")).ElasticLoadBalancing),
    elbv2: client(async () => (await import("@aws-sdk/client-elastic-load-balancing-v2")).ElasticLoadBalancingV2),
    eventBridge: client(async () => (await import("@aws-sdk/client-eventbridge")).EventBridge),
    iam: client(async () => (await import("@aws-sdk/client-iam")).IAM),
    kms: client(async () => (await import("@aws-sdk/client-kms")).KMS),
    route53: client(async () => (await import("@aws-sdk/client-route-53")).Route53),
    s3: client(async () => (await import("@aws-sdk/client-s3")).S3),
    sqs: client(async () => (await import("@aws-sdk/client-sqs")).SQS),
    ssm: client(async () => (await import("@aws-sdk/client-ssm")).SSM),
  };
}

/**
 * The SDK would read the process's environment, which may name another account than the call's. So one endpoint for all
 * services is set outright. Finer settings are the process's own, and are left to the SDK.
 */
function endpointIn(env: Environment): { endpoint?: string; useFipsEndpoint?: false; useDualstackEndpoint?: false } {
  const isFiner = (name: string): boolean => /^AWS_(ENDPOINT_URL_|IGNORE_CONFIGURED_ENDPOINT)/.test(name);
  if (!env.AWS_ENDPOINT_URL || Object.keys(env).some((name) => env[name] && isFiner(name))) return {};
  return { endpoint: env.AWS_ENDPOINT_URL, useFipsEndpoint: false, useDualstackEndpoint: false };
}

function explaining<C extends { middlewareStack: unknown }>(client: C): C {
  // Every client has the same stack; only the unions of their inputs and outputs differ.
  (client.middlewareStack as STS["middlewareStack"]).add(
    (next) => (call) =>
      next(call).catch((error: unknown) => {
        throw explained(error);
      }),
    { step: "initialize", priority: "high" },
  );
  return client;
}

/** It sits inside the SDK's retries, and so sees each attempt. */
function paced<C extends { middlewareStack: unknown }>(client: C): C {
  const pace = new Pace();
  (client.middlewareStack as STS["middlewareStack"]).add(
    (next, { commandName = "" }) =>
      (call) =>
        pace.attempt(commandName, () => next(call)),
    { step: "deserialize", priority: "high" },
  );
  return client;
}

async function callerOf(sts: STS): Promise<Caller> {
  const { Arn: arn = "" } = await sts.getCallerIdentity({});
  const parsed = parseArn(arn);
  if (!parsed) throw new HawserError("operation", "STS did not say who you are: check AWS_ENDPOINT_URL.");
  return { arn, account: parsed.account, partition: parsed.partition };
}

/** Remembers a result, but not a failure. */
function once<T>(make: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= make().catch((error: unknown) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}
