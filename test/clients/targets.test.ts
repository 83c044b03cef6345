import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { answered } from "../../src/clients/aws/answers.ts";
import { projectInSandbox } from "../../src/library/rehearsal.ts";
import { connectAccount } from "../../src/project/account.ts";
import { projectOfObject } from "../../src/project/project.ts";

afterEach(() => vi.unstubAllEnvs());

/** An STS that says that each caller is in this account, under the name of the key that signed. */
async function stsOf(account: string) {
  const server = createServer((request, response) => {
    const arn = `arn:aws:iam::${account}:user/${/Credential=(\w+)/.exec(request.headers.authorization!)![1]}`;
    response.end(
      `<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>${arn}</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>`,
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("calls at the same time each reach their own account, and leave the process's environment alone", async () => {
  const [real, local] = [await stsOf("111111111111"), await stsOf("222222222222")];
  const own = { AWS_ACCESS_KEY_ID: "mine", AWS_SECRET_ACCESS_KEY: "x", AWS_EC2_METADATA_DISABLED: "true" };
  const endpoints = { AWS_ENDPOINT_URL: real, AWS_ENDPOINT_URL_STS: real, NO_PROXY: "127.0.0.1" };
  for (const [name, value] of Object.entries({ ...own, ...endpoints })) vi.stubEnv(name, value);
  const before = { ...process.env };
  const project = projectOfObject({ name: "shop", region: "us-west-2" }, ".");
  const env = { AWS_ENDPOINT_URL: local, AWS_ENDPOINT_URL_STS: undefined, AWS_ACCESS_KEY_ID: "sandbox" };
  const rehearsal = projectInSandbox(project, { directory: ".", env } as never);
  const callers = [rehearsal, project].map(
    async (each) => (await (await connectAccount(each, undefined)).caller()).arn,
  );
  expect(await Promise.all(callers)).toEqual([
    "arn:aws:iam::222222222222:user/sandbox",
    "arn:aws:iam::111111111111:user/mine",
  ]);
  expect({ ...process.env }).toEqual(before);
});

test("nothing writes the process's environment, and only where a call starts is it read", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const matching = (pattern: RegExp) => files.filter((file) => pattern.test(readFileSync(`src/${file}`, "utf8")));
  expect(matching(/delete process\.env|assign\(process\.env|process\.env(\.\w+|\[\w+\]) (\?\?|\|\|)?= /)).toEqual([]);
  const starts =
    /^(cli|library|sandbox|cdk\/handler)\/|^project\/project|^clients\/(aws\/identity|engine\/engine|today)/;
  expect(matching(/process\.env/).filter((file) => !starts.test(file))).toEqual([]);
});

test("an id that AWS left out is never passed on", () => {
  expect(answered("vpc-1", "the VPC")).toBe("vpc-1");
  for (const id of [undefined, ""]) expect(() => answered(id, "the VPC")).toThrow("AWS answered without the VPC.");
});
