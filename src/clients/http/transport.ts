import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { Agent, type Dispatcher, Pool, ProxyAgent, request } from "undici";
import type { Environment } from "../../values/environment.ts";
import { HawserError, messageOf } from "../../values/failure.ts";
import { proxyFor } from "./proxy.ts";

export interface HttpRequest {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  readonly signal?: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
}

export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

export interface TransportOptions {
  readonly env: Environment;
  /** PEM certificates that vouch for the server, in place of the public authorities. */
  readonly authority?: string;
  readonly connectTimeout: number;
  readonly answerTimeout: number;
}

/** No HTTP answer came. The message names the host, the route and the cause, and never a proxy's password. */
export class NoAnswer extends Error {
  override readonly name = "NoAnswer";
  readonly reason: "certificate" | "timeout" | "other";
  readonly proxied: boolean;

  constructor(url: URL, proxy: URL | undefined, error: unknown) {
    const code = String((error as NodeJS.ErrnoException).code);
    const timedOut = /TIMEOUT|ETIMEDOUT/.test(code);
    const route = proxy ? ` through the proxy ${proxy.host}` : "";
    super(`${url.host}${route} (${timedOut ? "timed out" : messageOf(error) || code})`);
    this.reason = timedOut ? "timeout" : /CERT|SIGNATURE/.test(code) ? "certificate" : "other";
    this.proxied = proxy !== undefined;
  }
}

/** How often each kind of silence is tried. A timeout has already cost seconds, and a certificate will not change. */
const ATTEMPTS: Readonly<Record<NoAnswer["reason"], number>> = { certificate: 1, timeout: 2, other: 4 };

/** HTTP that honours the proxy variables and AWS_CA_BUNDLE. Any status is an answer; only silence is retried here. */
export function createTransport(options: TransportOptions): Transport {
  const bundle = readBundle(options.env.AWS_CA_BUNDLE);
  const dispatchers = new Map<string, Dispatcher>();
  return async (call) => {
    const proxy = proxyFor(call.url, options.env);
    const way = `${call.url.protocol} ${proxy?.href}`;
    const dispatcher = dispatchers.get(way) ?? createDispatcher(call.url, proxy, bundle, options);
    dispatchers.set(way, dispatcher);
    for (let attempt = 1; ; attempt++) {
      try {
        return await exchange(call, dispatcher);
      } catch (error) {
        call.signal?.throwIfAborted();
        const silence = new NoAnswer(call.url, proxy, error);
        if (attempt >= ATTEMPTS[silence.reason]) throw silence;
        await sleep(100 * 2 ** attempt, undefined, { signal: call.signal });
      }
    }
  };
}

async function exchange({ url, ...call }: HttpRequest, dispatcher: Dispatcher): Promise<HttpResponse> {
  const response = await request(url, { ...call, dispatcher });
  return {
    status: response.statusCode,
    headers: Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, String(value)])),
    body: Buffer.from(await response.body.arrayBuffer()),
  };
}

function createDispatcher(
  url: URL,
  proxy: URL | undefined,
  bundle: string | undefined,
  { authority, connectTimeout: timeout, answerTimeout }: TransportOptions,
): Dispatcher {
  const serverTls = { timeout, secureContext: trustFor(url, bundle, authority) };
  const timeouts = { headersTimeout: answerTimeout, bodyTimeout: answerTimeout };
  if (!proxy) return new Agent({ ...timeouts, connect: serverTls });
  return new ProxyAgent({
    ...timeouts,
    uri: proxy.href,
    requestTls: serverTls,
    proxyTls: { timeout, secureContext: trustFor(proxy, bundle) },
    // Many proxies tunnel only to port 443, so plain HTTP is forwarded.
    proxyTunnel: false,
    // A proxy that cannot reach the server keeps silent on CONNECT, which is the same as a slow connection.
    clientFactory: (origin, poolOptions) => new Pool(origin, { ...poolOptions, headersTimeout: timeout }),
  });
}

/** Made once, since Node would parse a list of authorities anew for each connection. */
function trustFor({ protocol }: URL, bundle: string | undefined, authority?: string): SecureContext | undefined {
  // With nothing to add, Node's own store stays in use, and with it NODE_EXTRA_CA_CERTS.
  if (protocol !== "https:" || !(bundle || authority)) return undefined;
  return createSecureContext({ ca: [...(authority ? [authority] : rootCertificates), ...(bundle ? [bundle] : [])] });
}

function readBundle(path: string | undefined): string | undefined {
  if (!path) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new HawserError("input", `AWS_CA_BUNDLE must name a PEM file that can be read: ${messageOf(error)}.`);
  }
}
