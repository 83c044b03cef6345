import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Pace } from "../../src/clients/aws/pace.ts";
import { openAws } from "../../src/clients/aws/session.ts";

const pauses = vi.hoisted((): number[] => []);
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms: number) => void pauses.push(ms) }));

const refuse = (name: string) => () => Promise.reject(Object.assign(new Error(name), { name }));
const answer = async () => "answer";

beforeEach(() => {
  pauses.length = 0;
  vi.useFakeTimers({ toFake: ["Date"] });
  return () => vi.useRealTimers();
});

test("only an action that was throttled is spaced out, and only until it has rested", async () => {
  const pace = new Pace();
  await expect(pace.attempt("GetRole", refuse("Throttling"))).rejects.toThrow("Throttling");
  await expect(pace.attempt("GetUser", refuse("AccessDenied"))).rejects.toThrow("AccessDenied");
  await Promise.all(["GetRole", "GetUser", "GetRole", "GetUser"].map((action) => pace.attempt(action, answer)));
  vi.advanceTimersByTime(6000);
  await Promise.all(["GetRole", "GetRole"].map((action) => pace.attempt(action, answer)));
  expect(pauses).toEqual([100, 200]);
});

test("a client's retry waits for its turn", async () => {
  let calls = 0;
  const server = createServer((_, response) => {
    if (++calls === 1) response.writeHead(429, { "x-amzn-errortype": "TooManyRequestsException" });
    response.end("{}");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const AWS_ENDPOINT_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "test" };
  await (await (await openAws({ region: "us-west-2", env })).eks()).listClusters({});
  expect([calls, pauses]).toEqual([2, [100]]);
});
