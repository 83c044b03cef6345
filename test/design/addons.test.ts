import { describe, expect, test } from "vitest";
import { newRolesOf } from "../../src/design/design.ts";
import { notesOn } from "../../src/design/notes.ts";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { renderRoot } from "../../src/render/root.ts";
import { objectsOf } from "../../src/values/install.ts";
import { designOf } from "../support/examples.ts";

const CERT_MANAGER = "cert-manager/cert-manager";
const DNS = "external-dns/external-dns";
const AGENT = "amazon-cloudwatch/cloudwatch-agent";

function addonText(spec: object, name: string): string {
  const root = JSON.stringify([...renderRoot(designOf(spec))])
    .replaceAll("\\n", "\n")
    .replaceAll('\\"', '"');
  return new RegExp(`resource "aws_eks_addon" "${name}" {\n[^]*?\n}`).exec(root)![0];
}

const roleOf = (spec: object, suffix: string) => newRolesOf(designOf(spec)).find(({ name }) => name.endsWith(suffix))!;

async function findingsOn(spec: object) {
  const { findings } = await checkDesign(designOf(spec), { locate: () => ({}), today: new Date("2026-06-01") });
  return findings.map(({ severity, rule, subject }) => `${severity} ${rule} ${subject}`);
}

describe("cert-manager, which takes no role from EKS", () => {
  const withRole = (via: string) => ({
    addons: { "cert-manager": true },
    identities: { [CERT_MANAGER]: { via, preset: "cert-manager", zones: "*" } },
  });

  test("waits for an association of its own, and for the agent", () => {
    const text = addonText(withRole("pod-identity"), "cert-manager");
    expect(text).not.toMatch(/pod_identity_association {|service_account_role_arn/);
    expect(text).toContain("aws_eks_pod_identity_association.identity_cert-manager_cert-manager");
    expect(text).toContain("aws_eks_addon.eks-pod-identity-agent");
  });

  test("is annotated by Hawser, and restarted", () => {
    expect(addonText(withRole("irsa"), "cert-manager")).not.toContain("service_account_role_arn");
    const { objects, identities } = designOf(withRole("irsa")).kubernetes;
    const { metadata } = objects.find(({ kind }) => kind === "ServiceAccount")!;
    expect(metadata.annotations).toEqual({ "eks.amazonaws.com/role-arn": expect.stringMatching(/cert-manager$/) });
    expect(identities!.filter(({ mayRestart }) => mayRestart).map(({ name }) => name)).toEqual(["cert-manager"]);
  });

  test.each(["irsa", "pod-identity"])("passes the checks with %s", async (via) => {
    expect(await findingsOn(withRole(via))).toEqual([]);
  });
});

describe("adot", () => {
  test("comes after cert-manager", () => {
    expect(addonText({ addons: { adot: true, "cert-manager": true } }, "adot")).toContain("aws_eks_addon.cert-manager");
  });

  test("is put off with it", () => {
    const addons = { adot: { config: { tolerations: [{ operator: "Exists" }] } }, "cert-manager": true };
    expect(designOf({ addons, nodes: { gpu: { taints: ["gpu:NoSchedule"] } } }).putOff).toContain("adot");
  });
});

test("the EFS driver's role trusts both of its ServiceAccounts, and no other", () => {
  const { trust } = roleOf({ storage: { files: { type: "efs" } } }, "efs-csi-controller-sa");
  expect(Object.values(trust.Statement[0]!.Condition!.StringEquals!)).toEqual([
    "sts.amazonaws.com",
    ["controller", "node"].map((part) => `system:serviceaccount:kube-system:efs-csi-${part}-sa`),
  ]);
});

test.each([
  [undefined, ["CloudWatchAgentServerPolicy", "AWSXrayWriteOnlyAccess"]],
  [{ via: "pod-identity" }, ["CloudWatchAgentServerPolicy", "AWSXrayWriteOnlyAccess"]],
  [{ policies: ["arn:aws:iam::123456789012:policy/own"] }, ["own"]],
  [{ preset: "none" }, []],
])("CloudWatch's agent with the entry %j gets %j", (entry, policies) => {
  const spec = { addons: { "amazon-cloudwatch-observability": true }, identities: entry && { [AGENT]: entry } };
  expect(roleOf(spec, "cloudwatch-agent").policies.map((arn) => arn.split("/").at(-1))).toEqual(policies);
});

test.each([
  ["external-dns", "error"],
  ["cert-manager", "warning"],
  ["aws-mountpoint-s3-csi-driver", "warning"],
  ["aws-fsx-csi-driver", "warning"],
  ["adot", "warning"],
])("%s with no role draws a finding", async (name, severity) => {
  expect(await findingsOn({ addons: { [name]: true } })).toEqual([`${severity} addon-incomplete add-on ${name}`]);
});

test.each([
  [["Z1", "Z2"], undefined, ["--zone-id-filter=Z1", "--zone-id-filter=Z2"]],
  [["Z1"], ["--dry-run"], ["--dry-run", "--zone-id-filter=Z1"]],
  [["Z1", "Z2"], ["--zone-id-filter=Z2"], ["--zone-id-filter=Z2"]],
  [["Z1", "example.com"], undefined, undefined],
  ["*", undefined, undefined],
])("external-dns with the zones %j and the arguments %j gets %j", (zones, extraArgs, expected) => {
  const { addons } = designOf({
    addons: { "external-dns": extraArgs ? { config: { extraArgs } } : true },
    identities: { [DNS]: { preset: "external-dns", zones } },
  });
  expect(addons.find(({ name }) => name === "external-dns")!.config?.extraArgs).toEqual(expected);
});

describe("the autoscaler", () => {
  function ignoredLabels(flags: object) {
    const objects = designOf({ autoscaler: { flags } }).installs.flatMap(objectsOf);
    const deployment = JSON.stringify(objects.find(({ kind }) => kind === "Deployment"));
    return [...deployment.matchAll(/--balancing-ignore-label=([^"]+)/g)].map(([, label]) => label);
  }

  test("balances groups in spite of the labels that differ for each, and of the user's", () => {
    const ofEks = ["Id", "Version"].map((part) => `eks.amazonaws.com/sourceLaunchTemplate${part}`);
    expect(ignoredLabels({ "balancing-ignore-label": ["a", "b"] })).toEqual(
      expect.arrayContaining(["hawser/node-group", ...ofEks, "a", "b"]),
    );
  });

  test("gets no label to ignore next to one to compare, with which it would not start", () => {
    expect(ignoredLabels({ "balancing-label": "team" })).toEqual([]);
  });

  const STORAGE = "k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage";
  test.each([
    [{}, "43Gi"],
    [{ type: "self-managed", disk: { size: 200 } }, "178Gi"],
    [{ tags: { [STORAGE]: "1Ti" } }, "1Ti"],
  ])("is told the storage of the group %j, with no change to its nodes", (group, storage) => {
    const [scaled, plain] = [true, false].map((autoscaler) => designOf({ nodes: { group }, autoscaler }).groups[0]!);
    expect(scaled!.groupTags[STORAGE]).toBe(storage);
    expect({ ...scaled, groupTags: {} }).toEqual({ ...plain, groupTags: {} });
  });

  test.each([
    [undefined, "registry.k8s.io/autoscaling/cluster-autoscaler", /^v.*cluster_version.*\.0$/],
    ["mirror.example:5000/scaler:v1", "mirror.example:5000/scaler", /^v1$/],
    ["mirror.example/scaler:v1@sha256:0a", "mirror.example/scaler", /^v1@sha256:0a$/],
  ])("has whole Helm values for the image %s before the version is known", (image, repository, tag) => {
    const [note] = notesOn(designOf({ autoscaler: { install: false, image } }));
    const valueAt = (key: string) => new RegExp(`^ +${key}: "?(.*?)"?$`, "m").exec(note!)![1];
    expect([valueAt("repository"), valueAt("tag")]).toEqual([repository, expect.stringMatching(tag)]);
  });
});
