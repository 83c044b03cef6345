import { afterEach, expect, test, vi } from "vitest";
import { proveCompute } from "../../src/deploy/applying/compute-proof.ts";
import { Diagnostician } from "../../src/deploy/applying/diagnostician.ts";
import { proveIdentities } from "../../src/deploy/applying/identity-proof.ts";
import { NewAssociations } from "../../src/deploy/applying/new-associations.ts";
import { roleArn } from "../doctor/fake-account.ts";
import { allow, type Change, fakeCluster, trustingAccount } from "../doctor/fake-cluster.ts";
import { addAutoMode, addFargate, claimAfter } from "../doctor/fake-compute.ts";

vi.mock("../../src/clients/kube/index.ts", async (original) => ({
  ...(await original()),
  connectKube: (aws) => aws.kube,
}));
afterEach(() => vi.useRealTimers());

const identity = (name: string, role: string, more: object) => ({
  namespace: "kube-system",
  name,
  role: { arn: roleArn(role) },
  ...more,
});
const EBS = "aws-ebs-csi-driver";
const DESIGN: any = {
  name: "shop",
  putOff: [],
  compute: [],
  groups: [{ name: "batch", awsName: "batch", role: { arn: roleArn("batch") } }],
  addons: [{ name: EBS }, { name: "coredns" }],
  identities: [
    identity("scaler", "scaler", { madeBy: "hawser" }),
    identity("ebs-csi-controller-sa", "ebs", { madeBy: "addon", addon: EBS }),
  ],
};

function attending(...account: Parameters<typeof fakeCluster>) {
  const events: any[] = [];
  const run: any = { aws: fakeCluster(...account).aws, project: { spec: {} }, emit: (event) => events.push(event) };
  return { events, diagnostician: new Diagnostician(run, DESIGN, []) };
}

const names = (links: readonly { serviceAccount: string }[]) => links.map(({ serviceAccount }) => serviceAccount);

test("a whole link is proved", async () => {
  const { identities, unproved } = await proveIdentities(DESIGN, [EBS], attending().diagnostician);
  expect([names(identities), unproved]).toEqual([["kube-system/scaler", "kube-system/ebs-csi-controller-sa"], []]);
});

test.each<[string, string, Change?]>([
  ["getRole", "may not call iam:GetRole"],
  ["getOpenIDConnectProvider", "may not call iam:GetOpenIDConnectProvider"],
  ["ServiceAccount", "may not list serviceaccounts"],
  ["Pod", "may not list pods"],
  ["describeCluster", "may not call eks:DescribeCluster"],
  ["nothing", "trust policy refuses it", (c) => Object.assign(c.roles.scaler, { trust: trustingAccount("a:b") })],
  ["nothing", "shows no link", (c) => c.remove("ServiceAccount", "scaler")],
])("with %s denied, a link is not proved: %s", async (denied, says, change) => {
  const { identities, unproved } = await proveIdentities(DESIGN, [EBS], attending(change, [denied]).diagnostician);
  expect(names(identities)).toEqual(["kube-system/ebs-csi-controller-sa"]);
  expect(unproved).toMatchObject([{ serviceAccount: "kube-system/scaler", reason: expect.stringContaining(says) }]);
});

test("an imported Fargate profile is proved under the name that it runs as", async () => {
  const { diagnostician } = attending(addFargate);
  const [{ name: runsAs }] = (await diagnostician.examine()).facts!.fargateProfiles!.items;
  const design: any = { name: "shop", compute: [{ kind: "fargate", name: "shortened", runsAs }] };
  expect(await proveCompute(design, diagnostician, undefined)).toEqual([{ name: "Fargate profile shortened" }]);
});

test.each([
  ["a node that is starting leaves its pool proved", [], undefined],
  ["claims that cannot be read do not", ["NodeClaim"], expect.stringContaining("may not list")],
])("%s", async (_, denied, doubt) => {
  const { diagnostician } = attending(
    claimAfter(() => {}),
    denied,
  );
  const design: any = { name: "shop", compute: [{ kind: "karpenter", pools: [{ name: "general" }] }] };
  expect(await proveCompute(design, diagnostician, undefined)).toEqual([{ name: "Pool general", doubt }]);
});

test("an add-on that is not active proves nothing of its role", async () => {
  const { unproved } = await proveIdentities(DESIGN, [], attending(undefined, ["getRole"]).diagnostician);
  expect(names(unproved)).toContain("kube-system/ebs-csi-controller-sa");
});

async function waitOn(late: string, { diagnostician }: ReturnType<typeof attending>) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-06-01") });
  for (let minute = 0; minute < 4; minute++) {
    await diagnostician.consider([late]);
    vi.advanceTimersByTime(60_000);
  }
}

test.each([
  ["a denied read", ["getRole"], {}, "may not call iam:GetRole"],
  ["a bug", [], { listAddons: () => ({ addons: 7 }) }, "The live checks failed"],
])("%s does not stop a wait, and is told once", async (_, denied, handlers, says) => {
  const patient = attending(undefined, denied, handlers);
  await waitOn("batch", patient);
  expect(patient.events).toEqual([{ type: "note", message: expect.stringContaining(says) }]);
});

test("the wait for the EBS add-on ends with its role's missing rights", async () => {
  const patient = attending((c) => Object.assign(c.roles.ebs, { inline: [allow("s3:*")] }));
  await expect(waitOn(EBS, patient)).rejects.toThrow("[role-lacks-permission]");
  expect(patient.events).toMatchObject([{ type: "finding", finding: { rule: "role-lacks-permission" } }]);
});

test("a cause that only one look finds is not told", async () => {
  const patient = attending((c) => Object.assign(c.roles.ebs, { inline: [allow("s3:*")] }));
  vi.spyOn(patient.diagnostician, "examine")
    .mockResolvedValue(await attending().diagnostician.examine())
    .mockImplementationOnce(Diagnostician.prototype.examine);
  await waitOn(EBS, patient);
  expect(patient.events).toEqual([]);
});

test("an add-on with no node stops the wait for itself, but not the wait for nodes", async () => {
  const empty: Change = (c) => {
    c.objects = c.objects.filter(({ kind }) => kind !== "Node");
    c.managed.scalingConfig.desiredSize = c.scalingGroups[1].DesiredCapacity = 0;
  };
  await waitOn("batch", attending(empty));
  await expect(waitOn("coredns", attending(empty))).rejects.toThrow("[addon-cannot-schedule]");
});

test("beside Auto Mode, a group is awaited though CoreDNS comes only after it", async () => {
  const patient = attending((c) => {
    addAutoMode(c);
    delete c.addons.coredns;
    c.remove("Deployment", "coredns");
  });
  await waitOn("batch", patient);
  expect(patient.events).toEqual([]);
});

test.each([
  ["a new association", "aws_eks_pod_identity_association", "create", 0, 10_000],
  ["one that the nodes have outlasted", "aws_eks_pod_identity_association", "create", 90_000, 0],
  ["one that is deleted", "aws_eks_pod_identity_association", "delete", 0, 0],
  ["anything else", "aws_iam_role", "create", 0, 0],
])("how long pods must wait after %s", (_, type, action, passed, remaining) => {
  vi.useFakeTimers();
  const associations = new NewAssociations();
  associations.notice({ type }, action, "end");
  vi.advanceTimersByTime(passed);
  expect(associations.remainingMs).toBe(remaining);
});

test("an error that delays nothing stops no wait", async () => {
  const patient = attending((c) => Object.assign(c.scalingGroups[1], { Tags: [] }));
  await waitOn("batch", patient);
  expect(patient.events).toEqual([]);
});
