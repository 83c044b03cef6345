import { setTimeout as sleep } from "node:timers/promises";
import type { AwsIdentity } from "../aws/identity.ts";
import { type ClusterToken, clusterToken } from "../aws/token.ts";
import { createTransport, type HttpResponse, NoAnswer, type Transport } from "../http/transport.ts";
import { KubeUnreachable, refusal, type Status } from "./errors.ts";

export interface ClusterAddress {
  readonly name: string;
  readonly endpoint: string;
  /** In base64, as DescribeCluster returns it. */
  readonly certificateAuthority: string;
}

export interface Call {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  /** Gives up at the first busy or failed answer. */
  readonly once?: boolean;
}

const ATTEMPTS = 7;
const PASSING = [429, 500, 502, 503, 504];
const RENEWAL_MARGIN = 60_000;

/** JSON calls to one API server, with a fresh token and retries. */
export class Connection {
  readonly #identity: AwsIdentity;
  readonly #cluster: ClusterAddress;
  readonly #send: Transport;
  #token: ClusterToken | undefined;

  constructor(identity: AwsIdentity, cluster: ClusterAddress) {
    this.#identity = identity;
    this.#cluster = cluster;
    const authority = Buffer.from(cluster.certificateAuthority, "base64").toString();
    // A private endpoint drops packets, so the connection timeout is how long "unreachable" takes to decide.
    // The server gives up on a request after 60 seconds, and says so.
    this.#send = createTransport({ env: identity.env, authority, connectTimeout: 4_000, answerTimeout: 65_000 });
  }

  async call<T>(call: Call, signal?: AbortSignal): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#exchange(call, signal);
      if (response.status < 300) return JSON.parse(response.body.toString()) as T;
      const status = statusOf(response);
      // A machine that slept between signing and sending has sent a stale token.
      const stale = response.status === 401 && attempt === 1;
      if (stale) this.#token = undefined;
      const passing = PASSING.includes(response.status) && !isMalformed(status) && !call.once && attempt < ATTEMPTS;
      if (!stale && !passing) throw refusal(this.#cluster.name, response.status, status);
      const asked = Number(response.headers["retry-after"]) * 1000;
      await sleep(Math.min(asked || 100 * 2 ** attempt, 10_000), undefined, { signal });
    }
  }

  async #exchange(call: Call, signal: AbortSignal | undefined): Promise<HttpResponse> {
    const url = new URL(call.path, this.#cluster.endpoint);
    for (const [name, value] of Object.entries(call.query ?? {})) if (value) url.searchParams.set(name, value);
    const headers = {
      authorization: `Bearer ${await this.#bearer()}`,
      accept: "application/json",
      "content-type": call.contentType ?? "application/json",
      "user-agent": "hawser",
    };
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    try {
      return await this.#send({ url, method: call.method, headers, body, signal });
    } catch (error) {
      throw error instanceof NoAnswer ? new KubeUnreachable(this.#cluster.name, error) : error;
    }
  }

  async #bearer(): Promise<string> {
    if (!this.#token || this.#token.expires.getTime() - Date.now() < RENEWAL_MARGIN) {
      this.#token = await clusterToken(this.#identity, this.#cluster.name);
    }
    return this.#token.token;
  }
}

/** To an apply with an unknown field or a value of the wrong type, the server answers 500. */
export function isMalformed({ message = "" }: Status): boolean {
  return message.includes("failed to create typed patch object");
}

function statusOf({ headers, body }: HttpResponse): Status {
  const text = body.toString();
  if (headers["content-type"]?.includes("json")) return JSON.parse(text) as Status;
  return { message: text.trim().slice(0, 200) || undefined };
}
