import { describe, expect, it } from "vitest";
import { design } from "../../src/design/design.ts";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { broughtBy } from "../../src/readers/design/index.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { readYaml } from "../../src/spec/yaml.ts";
import { EXAMPLE_NAMES, exampleText } from "../support/examples.ts";
import { awsError, fakeAws } from "./fake-account.ts";

const today = new Date("2026-12-25");

function designOf(text: string) {
  const { spec, locate } = parseSpec(readYaml(text, "hawser.yaml"), "hawser.yaml");
  return { design: design(spec), locate, ignore: spec.ignore };
}

function check(text: string, options = {}) {
  const { design, ...rest } = designOf(text);
  return checkDesign(design, { ...rest, today, ...options });
}

const linesWith = (text: string, word: string) =>
  text.split("\n").flatMap((line, index) => (line.includes(word) ? index + 1 : []));

describe("a spec, offline", () => {
  it.each(EXAMPLE_NAMES.filter((name) => name !== "enterprise"))("%s draws no finding", async (name) => {
    const { findings, passed } = await check(exampleText(name));
    expect(findings).toEqual([]);
    expect(passed).toBeGreaterThan(0);
  });

  it("enterprise draws only the warning on weights", async () => {
    const { findings } = await check(exampleText("enterprise"));
    expect(findings).toMatchObject([{ severity: "warning", subject: "node group mixed" }]);
    expect(findings[0]?.message).toMatch(/weight/i);
  });

  it("reports both keys, with their lines, when the region changes", async () => {
    const text = exampleText("enterprise").replace("region: us-west-2", "region: us-west-1");
    const errors = (await check(text)).findings.filter(({ severity }) => severity === "error");
    expect(errors.map(({ rule }) => rule)).toEqual(["kms-key-unusable", "kms-key-unusable"]);
    expect(errors.map(({ location }) => location?.line).sort()).toEqual(linesWith(text, "arn:aws:kms"));
  });

  it.each(["minimal", "autoscaler", "efs", "self-managed"])("decides all that %s makes itself", async (name) => {
    const { undecided } = await check(`kubernetes: "1.36"\n${exampleText(name).replace(/^kubernetes:.*$/m, "")}`);
    expect(undecided).toEqual([]);
  });

  it("leaves what is brought undecided, never absent", async () => {
    const { undecided } = await check(exampleText("enterprise"));
    const rules = ["kms-key-unusable", "resource-missing", "role-lacks-permission", "vpc-dns"];
    expect(undecided.map(({ rule }) => rule)).toEqual(expect.arrayContaining(rules));
  });

  it("finds a fault in what the spec makes, at its group", async () => {
    const text = "name: tight\nregion: us-west-2\nnetwork: { cidr: 10.0.0.0/23 }\nnodes:\n  big: { size: 400 }\n";
    expect((await check(text)).findings).toMatchObject([{ rule: "ip-exhaustion", location: { file: "hawser.yaml" } }]);
  });

  it("reads Bottlerocket's settings though their pod limit is not known yet", async () => {
    const text = `name: b\nregion: us-west-2
addons: { vpc-cni: { config: { env: { ENABLE_PREFIX_DELEGATION: true } } } }
nodes: { b: { type: self-managed, image: bottlerocket } }`;
    const { findings, undecided } = await check(text);
    expect([...findings, ...undecided].map(({ rule }) => rule)).not.toContain("node-bootstrap-mismatch");
  });
});

describe("what a spec brings", () => {
  it("is listed once each, at the place that names it", () => {
    const things = broughtBy(designOf(exampleText("enterprise")).design).map(
      ({ kind, path }) => `${kind} at ${path.join(".")}`,
    );
    expect(things).toEqual([
      "VPC at network.vpc",
      "subnet at network.subnets.0",
      "subnet at network.subnets.1",
      "security group at controlPlane.securityGroups.0",
      "role at controlPlane.role",
      "key at controlPlane.logs.key",
      "security group at nodes.mixed.securityGroups.0",
      "instance profile at nodes.mixed.instanceProfile",
      "AMI at nodes.mixed.image.id",
      "key pair at nodes.mixed.sshKey",
      "policy at identities.kube-system/aws-node.permissionsBoundary",
      "policy at autoscaler.permissionsBoundary",
      "instance type at nodes.mixed.instanceTypes.0",
      "instance type at nodes.mixed.instanceTypes.1",
    ]);
  });

  it("costs no call when it is nothing", async () => {
    const { aws, calls } = fakeAws({});
    await check(exampleText("no-nodes").replace(/^access:(\n .*)+/m, ""), { aws });
    expect(calls).toEqual([]);
  });

  const HEAD = 'name: shop\nregion: us-west-2\naccount: "123456789012"\n';
  const OTHER = "arn:aws:iam::555555555555";

  it.each([
    `controlPlane: { role: "${OTHER}:role/a" }`,
    `nodes: { a: { role: "${OTHER}:role/a" } }`,
    `nodes: { a: { type: self-managed, instanceProfile: "${OTHER}:instance-profile/a" } }`,
    `iam: { permissionsBoundary: "${OTHER}:policy/a" }`,
    `identities: { a/b: { policies: ["${OTHER}:policy/a"] } }`,
    `identities: { a/b: { via: pod-identity, role: "${OTHER}:role/a" } }`,
    `identities: { kube-system/aws-node: { role: "${OTHER}:role/a" } }`,
  ])("must be in the cluster's account: %s", async (line) => {
    expect((await check(HEAD + line)).findings).toMatchObject([
      { rule: "resource-missing", message: expect.stringContaining("account 555555555555"), location: { line: 4 } },
    ]);
  });

  it.each([`access: { admins: ["${OTHER}:role/a"] }`, `identities: { a/b: { role: "${OTHER}:role/a" } }`])(
    "may be in another account: %s",
    async (line) => expect((await check(HEAD + line)).findings).toEqual([]),
  );

  it.each([
    ["user/ann", () => ({ User: { Arn: "arn:aws:iam::123456789012:user/ann" } }), []],
    ["user/ann", () => ({ User: { Arn: "arn:aws:iam::123456789012:user/staff/ann" } }), ["resource-missing"]],
    ["user/anne", () => Promise.reject(awsError("NoSuchEntityException")), ["resource-missing"]],
    ["user/ann", () => Promise.reject(awsError("AccessDenied")), []],
  ])("includes the %s who gets an entry (%#)", async (user, getUser, rules) => {
    const text = `${HEAD}nodes: {}\naccess: { admins: ["arn:aws:iam::123456789012:${user}"] }`;
    expect((await check(text, fakeAws({ getUser }))).findings.map(({ rule }) => rule)).toEqual(rules);
  });

  it.each([
    ["nodes: { a: { size: 1 } }", []],
    ["nodes: { a: { size: 2 } }\nstorage: { disk: { type: ebs } }", ["error"]],
    ["nodes: { a: { size: { min: 2, max: 4 } } }\nstorage: { disk: { type: ebs } }", ["warning"]],
    ["nodes: { a: { size: 4 } }\nstorage: { disk: { type: ebs } }", []],
    ["nodes: { a: { size: 1 } }\naddons: { coredns: { config: { replicaCount: 3 } } }", ["error"]],
    ["nodes: { a: { size: 1, kubelet: { config: { maxPods: 3 } } } }", ["error"]],
    ["storage: { a: { type: ebs } }\naddons: { vpc-cni: { config: { env: { ENABLE_PREFIX_DELEGATION: true } } } }", []],
  ])("includes how many pods a node holds, here 4: %j", async (lines, severities) => {
    const NetworkInfo = { MaximumNetworkInterfaces: 2, Ipv4AddressesPerInterface: 2 };
    const account = fakeAws({
      describeInstanceTypeOfferings: () => ({ InstanceTypeOfferings: [{ Location: "us-west-2a" }] }),
      describeInstanceTypes: () => ({ InstanceTypes: [{ NetworkInfo }] }),
    });
    const { findings } = await check(HEAD + lines, account);
    expect(findings).toMatchObject(severities.map((severity) => ({ rule: "addon-cannot-schedule", severity })));
  });

  it.each([
    ["[g5.xlarge]", "abc", []],
    ["[g5.xlarge]", "ac", [{ severity: "warning", message: expect.stringContaining("in us-west-2b, where") }]],
    ["[g5.xlarge]", "c", [{ severity: "error", fix: expect.stringContaining("to us-west-2c") }]],
    ["[g5.xlarge, g5.2xlarge]", "c", [{ severity: "warning", message: expect.stringContaining("g5.2xlarge") }]],
    ["[g5.xlarg]", "", [{ severity: "error", message: expect.stringContaining("no such instance type") }]],
  ])("includes the instance types %s, offered in the zones '%s'", async (types, zones, findings) => {
    const InstanceTypeOfferings = [...zones].map((zone) => ({ Location: `us-west-2${zone}` }));
    const text = `${HEAD}network: { zones: [us-west-2a, us-west-2b] }\nnodes: { gpu: { instanceTypes: ${types} } }`;
    const account = fakeAws({ describeInstanceTypeOfferings: () => ({ InstanceTypeOfferings }) });
    expect((await check(text, account)).findings).toMatchObject(findings);
  });
});
