import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";

export class KubeError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** For `.catch()`: turns these statuses into `undefined`, and lets any other failure through. */
export function tolerate(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof KubeError && statuses.includes(error.status)) return undefined;
    throw error;
  };
}

const CONTENT_TYPES = {
  GET: "application/json",
  POST: "application/json",
  PUT: "application/json",
  DELETE: "application/json",
  PATCH: "application/merge-patch+json",
  APPLY: "application/apply-patch+yaml",
};

/** `PATCH` is a JSON merge patch. `APPLY` is a server-side apply, whose path must name a field manager. */
export type KubeMethod = keyof typeof CONTENT_TYPES;

export interface KubeCaller {
  request<T = unknown>(method: KubeMethod, path: string, body?: object): Promise<T>;
}

export class KubeClient implements KubeCaller {
  private readonly port: number;
  private readonly agent: Agent;
  private readonly token: () => string;

  constructor(port: number, trust: string | Agent, token: () => string) {
    this.port = port;
    this.agent = typeof trust === "string" ? new Agent({ ca: trust, keepAlive: true }) : trust;
    this.token = token;
  }

  /** A client for another user, over the same connections. */
  signedBy(token: () => string): KubeClient {
    return new KubeClient(this.port, this.agent, token);
  }

  async request<T = unknown>(method: KubeMethod, path: string, body?: object): Promise<T> {
    const content = await text(await this.open(method, path, body, AbortSignal.timeout(30_000)));
    return content.startsWith("{") ? JSON.parse(content) : (content as T);
  }

  async open(method: KubeMethod, path: string, body?: object, signal?: AbortSignal): Promise<IncomingMessage> {
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${this.token()}`,
      "content-type": CONTENT_TYPES[method],
      "content-length": Buffer.byteLength(payload),
    };
    const { port, agent } = this;
    const sent = request({
      host: "127.0.0.1",
      port,
      agent,
      path,
      headers,
      signal,
      method: method === "APPLY" ? "PATCH" : method,
    });
    // A failure after the response has begun also ends its stream, where the reader sees it.
    sent.on("error", () => {});
    const [response] = (await once(sent.end(payload), "response")) as [IncomingMessage];
    const status = response.statusCode ?? 500;
    if (status < 300) return response;
    const content = await text(response);
    throw new KubeError(status, content.startsWith("{") ? JSON.parse(content).message : content);
  }
}
