import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createTarGzip } from "nanotar";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { installExtraPrograms } from "../../src/sandbox/index.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { LONGEST_WAIT, takeTurn } from "../support/turns.ts";

beforeAll(async () => {
  await installExtraPrograms();
  return takeTurn();
}, LONGEST_WAIT);

const ROLE_MODULE = `resource "aws_iam_role" "this" {
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks.amazonaws.com" } }]
  })
}
output "arn" { value = aws_iam_role.this.arn }
`;

/** A registry with that one module, and a user's configuration that leads to it. */
async function serveModule() {
  const archive = await createTarGzip([{ name: "main.tf", data: ROLE_MODULE }]);
  const tokens: unknown[] = [];
  const server = createServer(({ url = "", headers }, response) => {
    tokens.push(headers.authorization);
    if (url.endsWith("/versions")) response.end(JSON.stringify({ modules: [{ versions: [{ version: "1.2.0" }] }] }));
    else if (url.endsWith("/download")) response.writeHead(204, { "X-Terraform-Get": "./role.tar.gz" }).end();
    else response.end(archive);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const config = `credentials "modules.test" { token = "s3cr3t" }
host "modules.test" {
  services = { "modules.v1" = "http://127.0.0.1:${(server.address() as AddressInfo).port}/" }
}`;
  return { tokens, config: join(folderWith({ config }), "config") };
}

test("a root is applied without its backend or account, its fault is named, and nothing is left", async () => {
  const cwd = folderWith({ "main.tf": readFileSync(new URL("root.tf", import.meta.url)) });
  const { tokens, config } = await serveModule();
  const env = {
    TF_CLI_CONFIG_FILE: config,
    TMPDIR: folderWith(),
    AWS_PROFILE: "production",
    AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  };
  const { exitCode, stdout, all } = await hawser(["rehearse", ".", "--var", "name=orchard", "--format", "json"], {
    cwd,
    env,
  });
  expect(exitCode, all).toBe(1);
  expect(JSON.parse(stdout || "{}"), all).toMatchObject({
    failures: [],
    clusters: ["orchard"],
    findings: expect.arrayContaining([expect.objectContaining({ rule: "role-lacks-permission", severity: "error" })]),
  });
  expect([...new Set(tokens)]).toEqual([undefined]);
  expect([readdirSync(cwd), readdirSync(env.TMPDIR)]).toEqual([["main.tf"], []]);
});
