import type { Environment } from "../../values/environment.ts";
import { HawserError } from "../../values/failure.ts";
import { credentialsFailure } from "./errors.ts";

export interface AwsSettings {
  readonly region?: string;
  readonly profile?: string;
  /** @default this process's */
  readonly env?: Environment;
}

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** Who signs, and for which region. With keys and a region in the environment, finding it loads none of the SDK. */
export interface AwsIdentity {
  readonly region: string;
  /** The profile that was asked for, which beats any keys in `env`. */
  readonly profile?: string;
  /** Decides the route of every request: the endpoint, the proxy and the authorities to trust. */
  readonly env: Environment;
  /** Renewed as they near their end, where their source allows. */
  readonly credentials: () => Promise<Credentials>;
}

export async function findIdentity(settings: AwsSettings): Promise<AwsIdentity> {
  const { profile, env = process.env } = settings;
  const region = await findRegion(settings.region, profile, env);
  // Keys beat AWS_PROFILE, as they do for the engine and the AWS CLI. The JavaScript SDK alone has it the other way.
  const keys = profile ? undefined : keysIn(env);
  if (keys) return { region, env, credentials: async () => keys };
  let provider: Promise<() => Promise<Credentials>> | undefined;
  const credentials = async (): Promise<Credentials> => {
    provider ??= defaultChain(region, profile, env);
    try {
      return await (await provider)();
    } catch (error) {
      throw credentialsFailure(error, profile ?? env.AWS_PROFILE);
    }
  };
  return { region, profile, env, credentials };
}

/** The SDK would warn on every run that its future releases drop Node 20, which a user can do nothing about. */
export async function silenceSdkWarning(): Promise<void> {
  (await import("@aws-sdk/core/client")).state.warningEmitted = true;
}

function keysIn(env: Environment): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = env;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
}

async function defaultChain(
  region: string,
  profile: string | undefined,
  env: Environment,
): Promise<() => Promise<Credentials>> {
  await silenceSdkWarning();
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  const { RequestHandler } = await import("./request-handler.ts");
  const ignore = (): void => {};
  return defaultProvider({
    profile,
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    clientConfig: { requestHandler: new RequestHandler(env) },
    parentClientConfig: { region, profile },
  });
}

async function findRegion(region: string | undefined, profile: string | undefined, env: Environment): Promise<string> {
  const found = region || env.AWS_REGION || env.AWS_DEFAULT_REGION || (await regionOfProfile(profile, env));
  if (!found) throw new HawserError("input", "No AWS region is set. Pass --region, or set AWS_REGION.");
  if (/^[a-z]+(-[a-z]+)+-\d+$/.test(found)) return found;
  throw new HawserError("input", `"${found}" is not an AWS region. A region looks like eu-west-1.`);
}

async function regionOfProfile(profile: string | undefined, env: Environment): Promise<string | undefined> {
  const { loadConfig, NODE_REGION_CONFIG_OPTIONS, NODE_REGION_CONFIG_FILE_OPTIONS } = await import(
    "@smithy/core/config"
  );
  const files = {
    profile: profile || env.AWS_PROFILE || "default",
    configFilepath: env.AWS_CONFIG_FILE,
    filepath: env.AWS_SHARED_CREDENTIALS_FILE,
  };
  return loadConfig(NODE_REGION_CONFIG_OPTIONS, { ...NODE_REGION_CONFIG_FILE_OPTIONS, ...files })().catch(
    () => undefined,
  );
}
