import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { defaultKubeconfigPath, kubeconfigFor, mergeKubeconfig } from "../../src/auth/kubeconfig.ts";
import { folderWith } from "../support/cli.ts";

const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/no";
const cluster = { name: "no", arn, endpoint: "https://new.example", certificateAuthority: "Y2E=" };
const config = kubeconfigFor({ cluster, region: "eu-west-1", profile: "0123", command: ["node", "cli.js"] });
const read = (path: string) => parse(readFileSync(path, "utf8"), { version: "1.1" });

test("a new file is private, and its words stay text for kubectl's YAML", async () => {
  const path = join(folderWith(), ".kube", "config");
  await mergeKubeconfig(path, config);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(read(path)).toEqual(config);
  expect(read(path).users[0].user.exec.args.join(" ")).toBe(
    "cli.js token --cluster no --region eu-west-1 --profile 0123",
  );
});

test("a merge keeps other entries, comments, the context's namespace and a symbolic link", async () => {
  const folder = folderWith({
    real: `# mine\r
clusters:\r
- name: home # the lab\r
  cluster: {server: "https://home.example"}\r
- name: ${arn}\r
  cluster: {server: "https://old.example", insecure-skip-tls-verify: true, proxy-url: "http://proxy.example"}\r
users: null\r
contexts:\r
- name: ${arn}\r
  context: {cluster: x, user: x, namespace: shop}\r
current-context: home\r
`,
  });
  const path = join(folder, "config");
  symlinkSync("real", path);
  await mergeKubeconfig(path, config);
  const once = readFileSync(path, "utf8");
  expect(once).toMatch(/# mine[\s\S]*# the lab/);
  expect(read(path)).toMatchObject({ users: config.users, "current-context": arn });
  expect(read(path).clusters.map((entry) => entry.cluster)).toEqual([
    { server: "https://home.example" },
    { server: "https://new.example", "certificate-authority-data": "Y2E=", "proxy-url": "http://proxy.example" },
  ]);
  expect(read(path).contexts).toEqual([{ name: arn, context: { cluster: arn, user: arn, namespace: "shop" } }]);
  await mergeKubeconfig(path, config);
  expect(readFileSync(path, "utf8")).toBe(once);
  expect(lstatSync(path).isSymbolicLink()).toBe(true);
  expect(readdirSync(folder).sort()).toEqual(["config", "real"]);
});

test("a broken file is left alone, and its line is named but not quoted", async () => {
  const text = "users:\n- name: a\n  user: {token: secret\n- b\n";
  const path = join(folderWith({ config: text }), "config");
  const error = await mergeKubeconfig(path, config).catch((thrown) => thrown);
  expect(error.message).toMatch(/config:\d+: this is not a valid kubeconfig/);
  expect(error.message).not.toContain("secret");
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("of the files in KUBECONFIG, the first that exists is written, or else the last", () => {
  const folder = folderWith({ b: "" });
  const pathOf = (...names: string[]) =>
    defaultKubeconfigPath({ KUBECONFIG: names.map((name) => join(folder, name)).join(delimiter) });
  expect(pathOf("a", "b", "c")).toBe(join(folder, "b"));
  expect(pathOf("a", "c")).toBe(join(folder, "c"));
  expect(defaultKubeconfigPath({})).toMatch(/\.kube.config$/);
});
