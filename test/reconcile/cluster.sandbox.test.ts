// The reconciler, the auth command and the proxy settings, against a real API server.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createProxy } from "proxy";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { addressOf, connectKube, type Kube } from "../../src/clients/kube/index.ts";
import { applyState, planState, removeState } from "../../src/reconcile/index.ts";
import { OPERATOR } from "../../src/sandbox/protocol.ts";
import { createBareCluster, createNodeRole, createRole } from "../support/bare-cluster.ts";
import { hawser } from "../support/cli.ts";
import { deployment } from "../support/objects.ts";
import { eventually, readyNodes, useSandbox } from "../support/sandbox.ts";

const box = useSandbox();
const clusterName = "shared";
const ROLE = "arn:aws:iam::123456789012:role";
const AWS_AUTH = { kind: "ConfigMap", namespace: "kube-system", name: "aws-auth" } as const;
let kube: Kube;
let subnets: string[];

beforeAll(async () => {
  const bare = await createBareCluster(box, clusterName, { accessConfig: { authenticationMode: "CONFIG_MAP" } });
  const credentials = async () => ({ accessKeyId: OPERATOR.accessKeyId, secretAccessKey: OPERATOR.secret });
  kube = connectKube({ region: "us-west-2", env: {}, credentials }, addressOf(bare.cluster));
  subnets = bare.subnets;
});

const apply = (owner: string, wanted: object) => applyState(kube, { owner, objects: [], ...wanted }, { prune: true });
const mapRoles = async () => (await kube.get(AWS_AUTH))?.data?.mapRoles ?? "";

describe("aws-auth", () => {
  const rows = (...names: string[]) => ({
    awsAuth: {
      roles: names.map((name) => ({ arn: `${ROLE}/${name}`, username: "someone", groups: ["viewers"] })),
      users: [],
      accounts: [],
    },
  });
  const mapped = async () => parse(await mapRoles()).map(({ rolearn }) => rolearn.replace(`${ROLE}/`, ""));

  test("is created when absent, with role paths stripped", async () => {
    expect(await kube.get(AWS_AUTH)).toBeUndefined();
    await apply("one", rows("teams/a", "b"));
    expect(await mapped()).toEqual(["a", "b"]);
    expect(await planState(kube, { owner: "one", objects: [], ...rows("teams/a", "b") })).toEqual([]);
  });

  test("keeps a foreign row and its comment, and loses the row that left the spec", async () => {
    const foreign = `# Added by hand.\n- rolearn: ${ROLE}/foreign\n  username: them\n  groups: [ops]\n`;
    await kube.patch(AWS_AUTH, { data: { mapRoles: (await mapRoles()) + foreign } });
    await apply("one", rows("a", "c"));
    expect(await mapped()).toEqual(["a", "foreign", "c"]);
    expect(await mapRoles()).toContain("# Added by hand.");
  });

  test("is written correctly by racing writers, whether or not it exists", async () => {
    const owners = ["p", "q", "r", "s"];
    await Promise.all(owners.map((owner) => apply(owner, rows(owner))));
    expect((await mapped()).sort()).toEqual(["a", "c", "foreign", ...owners]);
    await Promise.all(["one", ...owners].map((owner) => removeState(kube, owner)));
    expect(await mapped()).toEqual(["foreign"]);

    await box.kubectl("delete", "configmap", "aws-auth", "-n", "kube-system");
    await Promise.all(owners.map((owner) => apply(owner, rows(owner))));
    expect((await mapped()).sort()).toEqual(owners);
    await Promise.all(owners.map((owner) => removeState(kube, owner)));
  });

  test("is left alone if it does not parse", async () => {
    await box.kubectl("create", "configmap", "aws-auth", "-n", "kube-system", "--from-literal=mapRoles=- rolearn: [");
    await expect(apply("one", rows("a"))).rejects.toThrow(/mapRoles/);
    expect(await mapRoles()).toBe("- rolearn: [");
    await box.kubectl("delete", "configmap", "aws-auth", "-n", "kube-system");
  });
});

describe("objects", () => {
  const annotations = { "eks.amazonaws.com/role-arn": `${ROLE}/app` };
  const account = (name: string) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name, namespace: "default", annotations },
  });
  const storageClass = (name: string, parameters = {}) => ({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name },
    provisioner: "efs.csi.aws.com",
    parameters,
  });

  test("someone else's ServiceAccount is only annotated, and its workload is named, not restarted", async () => {
    await box.kubectl("create", "serviceaccount", "theirs");
    await box.create(deployment("their-app", { serviceAccountName: "theirs" }));
    await eventually(async () => expect((await box.get("pods")).items).toHaveLength(1));
    const { needRestart } = await apply("accounts", { objects: [account("theirs"), account("ours")] });
    expect(needRestart).toEqual([expect.stringContaining("their-app")]);
    await removeState(kube, "accounts");
    const { items } = await box.get("serviceaccounts");
    expect(items.map(({ metadata }) => [metadata.name, metadata.annotations])).toEqual([
      ["default", undefined],
      ["theirs", undefined],
    ]);
  });

  test("a default class takes the mark off gp2, can change its parameters, and leaves another owner's class alone", async () => {
    const mark = "storageclass.kubernetes.io/is-default-class";
    const defaults = async () =>
      (await box.get("storageclasses")).items.filter(({ metadata }) => metadata.annotations?.[mark] === "true");
    await box.kubectl("annotate", "storageclass", "gp2", `${mark}=true`);
    await apply("other", { objects: [storageClass("others")] });
    for (const directoryPerms of ["700", "750"]) {
      await apply("classes", { objects: [storageClass("files", { directoryPerms })], defaultStorageClass: "files" });
      expect(await defaults()).toMatchObject([{ metadata: { name: "files" }, parameters: { directoryPerms } }]);
    }
    await removeState(kube, "classes");
    expect((await box.get("storageclasses")).items.map(({ metadata }) => metadata.name)).toEqual(["gp2", "others"]);
  });
});

test("Hawser's own calls to AWS and Kubernetes go through the proxy, whose password is never printed", async () => {
  const proxy = createProxy(createServer());
  const targets = new Set<string>();
  proxy.authenticate = ({ url = "", headers }) => {
    targets.add(url.replace(/^http:\/\/|\/.*/g, ""));
    return headers["proxy-authorization"] === `Basic ${btoa("me:s3cret")}`;
  };
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const list = (password: string, NO_PROXY = "") => {
    const url = `http://me:${password}@127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    return hawser(["auth", "list", "--cluster", clusterName], {
      env: { ...box.sandbox.env, HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY, no_proxy: "" },
    });
  };
  try {
    expect((await list("s3cret", "127.0.0.0/8")).exitCode).toBe(0);
    expect([...targets]).toEqual([]);
    expect((await list("s3cret")).exitCode).toBe(0);
    const { cluster } = await box.aws().eks.describeCluster({ name: clusterName });
    expect([...targets]).toEqual([box.sandbox.endpoint, cluster!.endpoint!].map((url) => new URL(url).host));
    const refused = await list("wr0ng");
    expect(refused.exitCode).toBe(1);
    expect(refused.all).toMatch(/proxy/);
    expect(refused.all).not.toContain("wr0ng");
  } finally {
    proxy.close().closeAllConnections();
  }
});

describe("the auth command", () => {
  const auth = (...words: string[]) => box.hawser("auth", ...words, "--cluster", clusterName, "--yes");
  const expectDone = async (...words: string[]) => expect((await auth(...words)).all).toContain("Done.");

  test("adds to aws-auth, saves a copy first, and refuses to remove a role that nodes use", async () => {
    const nodeRole = await createNodeRole(box, "nodes");
    await box.aws().eks.createNodegroup({ clusterName, nodegroupName: "main", subnets, nodeRole });
    await expectDone("add", await createRole(box, "developer", { AWS: "123456789012" }), "--group", "developers");
    expect(await mapRoles()).toContain("developers");
    const backups = join(box.directory, ".hawser/backups");
    expect(readdirSync(backups).map((file) => readFileSync(join(backups, file), "utf8"))).toEqual([
      expect.stringContaining(nodeRole),
    ]);
    expect(await auth("remove", nodeRole)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("main") });
  });

  test("migrates to entries and drops nobody, and then refuses to remove the last administrator", async () => {
    await expectDone("migrate");
    const { eks } = box.aws();
    expect((await eks.describeCluster({ name: clusterName })).cluster?.accessConfig?.authenticationMode).toBe("API");
    const { accessEntry } = await eks.describeAccessEntry({ clusterName, principalArn: `${ROLE}/developer` });
    expect(accessEntry?.kubernetesGroups).toEqual(["developers"]);
    await eventually(async () => expect(await readyNodes(box)).toHaveLength(2));
    expect(await auth("remove", `${ROLE}/${OPERATOR.role}`)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("administrator"),
    });
    await expectDone("remove", `${ROLE}/developer`);
    expect((await eks.listAccessEntries({ clusterName })).accessEntries).toHaveLength(2);
  });
});
