import { createHash, createHmac, randomUUID } from "node:crypto";
import { partitionOf } from "../../values/partition.ts";
import { type Credentials, hasExpired, type Session } from "../account/sessions.ts";

const PREFIX = "k8s-aws-v1.";
const CLUSTER_HEADER = "x-k8s-aws-id";
const LIFETIME_MS = 15 * 60_000;
const CLOCK_SKEW_MS = 5 * 60_000;
const QUERY_KEYS =
  /^(action|version|x-amz-(algorithm|credential|date|expires|security-token|signature|signedheaders))$/i;
const STS_HOST = /^sts(-fips)?(\.[a-z0-9-]+)?\.(amazonaws\.com(\.cn)?|amazonaws\.eu|api\.aws|[a-z0-9.]+\.(gov|uk))$/;

/** Signature Version 4 of a presigned GET, which STS would check. */
function signatureOf(url: URL, cluster: string, secret: string): string {
  const hash = (text: string): string => createHash("sha256").update(text).digest("hex");
  const encode = (text: string): string =>
    encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
  const query = [...url.searchParams]
    .filter(([key]) => key !== "X-Amz-Signature")
    .map(([key, value]) => `${encode(key)}=${encode(value)}`);
  const headers = `host:${url.host}\n${CLUSTER_HEADER}:${cluster}\n`;
  const canonical = ["GET", url.pathname, query.sort().join("&"), headers, `host;${CLUSTER_HEADER}`, hash("")].join(
    "\n",
  );
  const scope = url.searchParams.get("X-Amz-Credential")?.split("/").slice(1) ?? [];
  const toSign = ["AWS4-HMAC-SHA256", url.searchParams.get("X-Amz-Date"), scope.join("/"), hash(canonical)].join("\n");
  const sign = (key: Buffer, text: string): Buffer => createHmac("sha256", key).update(text).digest();
  return [...scope, toSign].reduce(sign, Buffer.from(`AWS4${secret}`)).toString("hex");
}

/** A node's token. Each is unique, since the API server remembers a good one for ten seconds. */
export function mintToken(credentials: Credentials, region: string, cluster: string): string {
  const date = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const url = new URL(`https://sts.${region}.${partitionOf(region).dnsSuffix}/`);
  url.search = new URLSearchParams({
    Action: "GetCallerIdentity",
    Version: "2011-06-15",
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-Credential": `${credentials.accessKeyId}/${date.slice(0, 8)}/${region}/sts/aws4_request`,
    "X-Amz-Date": date,
    "X-Amz-Expires": "60",
    "X-Amz-Security-Token": credentials.sessionToken ?? "",
    "X-Amz-SignedHeaders": `host;${CLUSTER_HEADER}`,
  }).toString();
  url.searchParams.set("X-Amz-Signature", signatureOf(url, cluster, credentials.secretAccessKey));
  url.hash = randomUUID();
  return PREFIX + Buffer.from(url.href).toString("base64url");
}

interface Verifier {
  readonly cluster: string;
  /** The sandbox's own STS, which a client that is pointed at it may sign for. */
  readonly gatewayHost: string;
  findSession(accessKeyId: string): Promise<Session | undefined>;
}

/** The session that signed a token, if the token is well formed, fresh and meant for this cluster. */
export async function verifyToken(
  token: string,
  { cluster, gatewayHost, findSession }: Verifier,
): Promise<Session | undefined> {
  const address = Buffer.from(token.slice(PREFIX.length), "base64url").toString();
  if (!token.startsWith(PREFIX) || token.length > 4096 || token.endsWith("=") || !URL.canParse(address))
    return undefined;
  const url = new URL(address);
  const field = (name: string): string => url.searchParams.get(name) ?? "";
  const age =
    Date.now() - Date.parse(field("X-Amz-Date").replace(/^(....)(..)(..)T(..)(..)(..)Z$/, "$1-$2-$3T$4:$5:$6Z"));
  const wellFormed =
    (url.host === gatewayHost || (url.protocol === "https:" && STS_HOST.test(url.host))) &&
    [...url.searchParams.keys()].every((key) => QUERY_KEYS.test(key)) &&
    field("Action") === "GetCallerIdentity" &&
    field("X-Amz-SignedHeaders").split(";").includes(CLUSTER_HEADER) &&
    Number(field("X-Amz-Expires")) <= 900;
  if (!wellFormed || !(age > -CLOCK_SKEW_MS && age < LIFETIME_MS)) return undefined;
  const session = await findSession(field("X-Amz-Credential").split("/")[0] ?? "");
  if (!session || hasExpired(session.credentials)) return undefined;
  const { secretAccessKey, sessionToken = "" } = session.credentials;
  const genuine =
    field("X-Amz-Signature") === signatureOf(url, cluster, secretAccessKey) &&
    field("X-Amz-Security-Token") === sessionToken;
  return genuine ? session : undefined;
}
