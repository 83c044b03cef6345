// The sandbox's rate limits, in front of a sandbox that has no habits: with them, a large cluster takes long to make.
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { parseCall } from "../src/sandbox/gateway/call.ts";
import { errorAnswer, throttled } from "../src/sandbox/gateway/errors.ts";
import { Buckets } from "../src/sandbox/habits/buckets.ts";

/** Does the work with an endpoint whose buckets are full at the start, and counts the calls that it refused. */
export async function withRateLimits<T>(endpoint: string, work: (endpoint: string) => Promise<T>) {
  const buckets = new Buckets();
  const server = createServer(async (incoming, response) => {
    const { method = "GET", url = "/", headers } = incoming;
    const body = await buffer(incoming);
    const call = parseCall({ method, url, headers, body });
    if (buckets.admits(call, Date.now())) {
      const passed = request(endpoint, { method, path: url, headers });
      passed.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))).end(body);
    } else {
      const refusal = errorAnswer(call.service, throttled(call.service));
      response.writeHead(refusal.status, refusal.headers).end(refusal.body);
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const result = await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    return { result, refused: Object.fromEntries(buckets.refused) };
  } finally {
    server.close();
  }
}
