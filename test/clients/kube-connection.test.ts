import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { Connection } from "../../src/clients/kube/connection.ts";

/** A connection to a server that gives these statuses in turn, and then 200. */
async function connect(...statuses: number[]) {
  const tokens: unknown[] = [];
  const server = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    response.writeHead(statuses.shift() ?? 200, { "content-type": "application/json" }).end("{}");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const identity = {
    region: "us-west-2",
    env: {},
    credentials: async () => ({ accessKeyId: "test", secretAccessKey: "test" }),
  };
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const connection = new Connection(identity as never, { name: "shop", endpoint, certificateAuthority: "" });
  return { tokens, get: () => connection.call({ method: "GET", path: "/api" }) };
}

test("a token is reused, and renewed before EKS would refuse it", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { tokens, get } = await connect();
  for (const minutes of [0, 5, 9]) {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    await get();
  }
  expect(tokens[1]).toBe(tokens[0]);
  expect(tokens[2]).not.toBe(tokens[0]);
});

test("a busy or failing server is tried again", async () => {
  const { tokens, get } = await connect(429, 503);
  expect(await get()).toEqual({});
  expect(tokens).toHaveLength(3);
});

test("a refused token is tried once more, and no further", async () => {
  const { tokens, get } = await connect(401, 401);
  await expect(get()).rejects.toThrow("shop");
  expect(tokens).toHaveLength(2);
});
