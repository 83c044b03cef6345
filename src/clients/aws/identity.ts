import { HawserError } from "../../values/failure.ts";
import { credentialsFailure } from "./errors.ts";

export interface AwsSettings {
  readonly region?: string;
  readonly profile?: string;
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
  /** Renewed as they near their end, where their source allows. */
  readonly credentials: () => Promise<Credentials>;
}

export async function findIdentity(settings: AwsSettings): Promise<AwsIdentity> {
  const region = await findRegion(settings);
  // Keys beat AWS_PROFILE, as they do for the engine and the AWS CLI. The JavaScript SDK alone has it the other way.
  const keys = settings.profile ? undefined : keysInEnvironment();
  if (keys) return { region, credentials: async () => keys };
  let provider: Promise<() => Promise<Credentials>> | undefined;
  const credentials = async (): Promise<Credentials> => {
    provider ??= defaultChain(region, settings.profile);
    try {
      return await (await provider)();
    } catch (error) {
      throw credentialsFailure(error, settings.profile ?? process.env.AWS_PROFILE);
    }
  };
  return { region, credentials };
}

/** The SDK would warn on every run that its future releases drop Node 20, which a user can do nothing about. */
export function silenceSdkWarning(): void {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
}

function keysInEnvironment(): Credentials | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  if (!accessKeyId || !secretAccessKey) return undefined;
  return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
}

async function defaultChain(region: string, profile: string | undefined): Promise<() => Promise<Credentials>> {
  silenceSdkWarning();
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
  const { RequestHandler } = await import("./request-handler.ts");
  const ignore = (): void => {};
  return defaultProvider({
    profile,
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    clientConfig: { requestHandler: new RequestHandler() },
    parentClientConfig: { region, profile },
  });
}

async function findRegion({ region, profile }: AwsSettings): Promise<string> {
  const found = region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || (await regionOfProfile(profile));
  if (!found) throw new HawserError("input", "No AWS region is set. Pass --region, or set AWS_REGION.");
  if (/^[a-z]+(-[a-z]+)+-\d+$/.test(found)) return found;
  throw new HawserError("input", `"${found}" is not an AWS region. A region looks like eu-west-1.`);
}

async function regionOfProfile(profile: string | undefined): Promise<string | undefined> {
  const { loadConfig, NODE_REGION_CONFIG_OPTIONS, NODE_REGION_CONFIG_FILE_OPTIONS } = await import(
    "@smithy/core/config"
  );
  return loadConfig(NODE_REGION_CONFIG_OPTIONS, { ...NODE_REGION_CONFIG_FILE_OPTIONS, profile })().catch(
    () => undefined,
  );
}
