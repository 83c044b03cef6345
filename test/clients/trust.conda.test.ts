import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { createTransport } from "../../src/clients/http/transport.ts";
import { selfSigned } from "../../src/sandbox/control-plane/keys.ts";
import { installPrograms } from "../../src/sandbox/index.ts";
import { folderWith } from "../support/cli.ts";

const { internal } = await installPrograms();
const [own, other] = [await selfSigned(internal, ["localhost"]), await selfSigned(internal, ["localhost"])];
const folder = folderWith({ "own.pem": own.cert, "other.pem": other.cert });
const server = createServer(own, (_, response) => response.end("hello")).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => server.close().closeAllConnections());

test.each([
  ["its authority", own.cert, undefined, "hello"],
  ["AWS_CA_BUNDLE", undefined, "own.pem", "hello"],
  ["AWS_CA_BUNDLE, beside another authority", other.cert, "own.pem", "hello"],
  ["its authority, beside another bundle", own.cert, "other.pem", "hello"],
  ["another authority", other.cert, undefined, "certificate"],
  ["another bundle", undefined, "other.pem", "certificate"],
  ["nothing", undefined, undefined, "certificate"],
])("a server is judged by %s", async (_, authority, bundle, outcome) => {
  const env = { AWS_CA_BUNDLE: bundle && join(folder, bundle) };
  const send = createTransport({ env, authority, connectTimeout: 60_000, answerTimeout: 60_000 });
  const url = new URL(`https://localhost:${(server.address() as AddressInfo).port}`);
  const answer = send({ url, method: "GET", headers: {} });
  expect(
    await answer.then(
      ({ body }) => String(body),
      ({ reason }) => reason,
    ),
  ).toBe(outcome);
});
