import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { CheckContext } from "../../src/checks/context.ts";
import { RULES } from "../../src/checks/index.ts";
import type { Diagnosis } from "../../src/doctor/diagnose.ts";
import { hawser } from "../support/cli.ts";
import { failureOf, useSandbox, WORKED } from "../support/sandbox.ts";
import { readingsOf, statementsOf } from "./contract.ts";
import { FAULTS, type Fault, fileSystemOf, LOCK_OUT, NEVER_LIVE, NOT_OF_PATIENT, removeAnnotation } from "./faults.ts";
import { budget, efsClass, NAME, patientIn, pod, roleName, SPEC, soon, WORKER_ROLE } from "./patient.ts";

const box = useSandbox({ "hawser.yaml": SPEC });
const patient = patientIn(box);
let healthy: Diagnosis;

beforeAll(async () => {
  await box.succeed("apply", "--yes");
  healthy = await patient.diagnose();
  // From here on, aws-auth alone lets the workers in.
  await box.aws().eks.deleteAccessEntry({ clusterName: NAME, principalArn: WORKER_ROLE });
});
afterAll(() => vi.unstubAllEnvs());

/** Nothing is found, and nothing has moved into the undecided, once the symptoms have passed. */
function expectQuiet() {
  return soon(async () => {
    const { findings, undecided, unseen } = await patient.diagnose();
    expect({ findings, undecided, unseen }).toEqual({ findings: [], undecided: healthy.undecided, unseen: [] });
  });
}

async function clearProbes() {
  await box.kubectl("delete", "pods,pdb,storageclasses", "--all-namespaces", "--selector=probe");
}

async function tryFault({ rule, severity = "error", says, inflict, symptom }: Fault) {
  const mend = await inflict(patient);
  try {
    if (symptom) await soon(async () => expect(await symptom[0](patient)).toMatch(symptom[1]));
    const { findings } = await patient.diagnose();
    const named = new Set(findings.map((finding) => `${finding.severity} ${finding.rule}`));
    expect([...named], JSON.stringify(findings, null, 2)).toEqual([`${severity} ${rule}`]);
    for (const { message } of findings) expect(message).toMatch(says);
  } finally {
    await mend();
  }
  await patient.settled();
  await expectQuiet();
}

describe("a healthy cluster", () => {
  it("draws no finding, with every rule that applies decided", () => {
    expect(healthy).toMatchObject({ findings: [], undecided: [], unseen: [] });
    const idle = RULES.filter((rule) => [...rule.check(new CheckContext(healthy.facts))].length === 0);
    const expected = [
      // Four judge a plan, and the cluster has no budget, no proxy, no volume, no extra add-on and nothing that is gone.
      ...["addon-incomplete", "aws-auth-ownership", "destructive-replace", "drain-blocked"],
      ...["k8s-provider-wiring", "proxy-incomplete", "quota-exceeded", "resource-missing", "volume-unmountable"],
      // These too judge only what is yet to be applied.
      ...["addon-conflict", "applier-cannot-reach-api", "apply-order-race", "node-group-refused", "node-update-unsafe"],
      // Nor has it any compute but Linux groups on IPv4, an Ingress, or protection.
      ...["auto-mode-incomplete", "fargate-cannot-run", "karpenter-cannot-run", "node-claim-stuck", "node-pool-broken"],
      ...["ipv6-incomplete", "remote-network-broken", "windows-ipam-off", "ingress-unserved", "destroy-protected"],
    ];
    expect(idle.map(({ id }) => id).sort()).toEqual(expected.sort());
  });

  it("is read alike from its design, its first plan, its state and the account", async () => {
    const readings = { ...(await readingsOf(box)), live: statementsOf(healthy.facts) };
    for (const [source, statements] of Object.entries(readings)) {
      const shared = Object.keys(statements).filter((key) => key in readings.live);
      const only = (all: object) => Object.fromEntries(shared.map((key) => [key, all[key]]));
      expect.soft(only(statements), source).toEqual(only(readings.live));
      expect.soft(shared.length, source).toBeGreaterThanOrEqual(70);
    }
  });

  it("draws nothing after harmless changes", async () => {
    const { ec2, iam } = box.aws();
    const GroupId = (await patient.cluster()).resourcesVpcConfig!.clusterSecurityGroupId!;
    await ec2.authorizeSecurityGroupIngress({
      GroupId,
      IpProtocol: "tcp",
      FromPort: 22,
      ToPort: 22,
      CidrIp: "10.0.0.0/8",
    });
    await ec2.createTags({ Resources: [GroupId], Tags: [{ Key: "team", Value: "platform" }] });
    const Statement = [{ Effect: "Deny", Action: "s3:*", Resource: "*" }];
    const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
    await iam.putRolePolicy({
      RoleName: roleName("kube-system.cluster-autoscaler"),
      PolicyName: "no-s3",
      PolicyDocument,
    });
    const viewer = { rolearn: "arn:aws:iam::123456789012:role/viewer", username: "viewer", groups: ["viewers"] };
    await patient.rewriteRows((row) => [
      viewer,
      { ...row, groups: ["system:nodes", "monitored", "system:bootstrappers"] },
    ]);
    await patient.retemplate({ InstanceType: "m5.large", MetadataOptions: { HttpPutResponseHopLimit: 1 } });
    await box.kubectl("create", "service", "loadbalancer", "front", "--tcp=80");
    await box.kubectl("wait", "service/front", "--for=jsonpath={.metadata.finalizers[0]}");
    await box.create(pod("plain"), budget("loose", 1), efsClass("spare", await fileSystemOf(patient)));
    await patient.settled();
    await expectQuiet();
    await box.kubectl("delete", "service/front");
    await clearProbes();
  });
});

describe("one fault at a time", () => {
  it("covers every rule that a live cluster can show", () => {
    const covered = [...FAULTS, LOCK_OUT].map(({ rule }) => rule);
    expect([...covered, ...NEVER_LIVE, ...NOT_OF_PATIENT].sort()).toEqual(RULES.map(({ id }) => id).sort());
  });

  it.for(FAULTS.map((fault) => [fault.rule, fault.what, fault] as const))("%s: %s", async ([, , fault]) => {
    const [first] = (await patient.workers()).Instances!;
    await tryFault(fault).finally(clearProbes);
    if ((await patient.workers()).Instances!.length > 1) await patient.keepOnly([first!.InstanceId!]);
  });
});

describe("--fix", () => {
  const fix = () => box.succeed("doctor", "--fix", "--yes");

  it("annotates and restarts, writes a missing node row, and leaves one default class", async () => {
    const rows = await patient.mapRoles();
    await removeAnnotation(patient);
    await box.create(
      efsClass("rival", await fileSystemOf(patient), { "storageclass.kubernetes.io/is-default-class": "true" }),
    );
    await patient.rewriteRows(() => []);
    const output = await fix();
    expect(output).toContain(
      "+ eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/ward-us-west-2-kube-system.cluster-autoscaler",
    );
    expect(output).toContain("~ restart Deployment kube-system/cluster-autoscaler");
    expect(output).toContain(`+ rolearn: ${WORKER_ROLE}`);
    expect(output).toContain("Repaired StorageClass rival.");
    expect(rows).toContain("role/viewer");
    expect(await patient.mapRoles()).toContain("role/viewer");
    await patient.settled();
    await expectQuiet();
  });

  it("mends a malformed node row, and only says what to change in AWS", async () => {
    await patient.rewriteRows((row) => [{ ...row, groups: ["system:bootstrappers"] }]);
    const mend = await FAULTS.find(({ rule }) => rule === "node-to-node-blocked")!.inflict(patient);
    const before = await box.sandbox.countCalls();
    const { all, exitCode } = await box.hawser("doctor", "--fix", "--yes");
    const called = Object.entries(await box.sandbox.countCalls()).filter(([call, count]) => count !== before[call]);
    await mend();
    expect(all).toContain("+   groups: [system:bootstrappers, system:nodes]");
    expect(all).toContain("Allow TCP and UDP 53");
    expect(exitCode).toBe(1);
    expect(called.filter(([call]) => !/:(Describe|Get|List)/.test(call))).toEqual([]);
    await patient.settled();
    await expectQuiet();
  });
});

describe("with less access", () => {
  it("sees everything under the policy and the ClusterRole that it prints", async () => {
    const { iam, eks } = box.aws();
    const UserName = "auditor";
    const [policy, rbac] = await Promise.all([
      hawser(["doctor", "--print-policy"]),
      hawser(["doctor", "--print-rbac"]),
    ]);
    const { User } = await iam.createUser({ UserName });
    const { Policy } = await iam.createPolicy({ PolicyName: "doctor", PolicyDocument: String(policy.stdout) });
    await iam.attachUserPolicy({ UserName, PolicyArn: Policy!.Arn });
    await box.run(box.sandbox.kubectl, ["apply", "-f", "-"], { input: rbac.stdout });
    const entry = { clusterName: NAME, principalArn: User!.Arn };
    await eks.createAccessEntry({ ...entry, kubernetesGroups: ["hawser-doctor"] });
    const { AccessKey } = await iam.createAccessKey({ UserName });
    const keys = { AWS_ACCESS_KEY_ID: AccessKey!.AccessKeyId, AWS_SECRET_ACCESS_KEY: AccessKey!.SecretAccessKey };
    const doctor = async () => {
      const args = ["doctor", "--cluster", NAME, "--region", "us-west-2", "--format", "json"];
      return hawser(args, { env: { ...box.sandbox.env, ...keys } });
    };
    const allowed = await doctor();
    await iam.detachUserPolicy({ UserName, PolicyArn: Policy!.Arn });
    const refused = await doctor();
    await eks.deleteAccessEntry(entry);
    expect(JSON.parse(String(allowed.stdout)), allowed.all).toMatchObject({ findings: [], undecided: [], unseen: [] });
    expect(refused.all).toContain("Your credentials may not call eks:DescribeCluster.");
    expect(refused.exitCode).toBe(1);
  });

  /** The diagnosis of a cluster whose port 53 is closed. */
  async function diagnoseUnder(conditions: object) {
    const mend = await FAULTS.find(({ rule }) => rule === "node-to-node-blocked")!.inflict(patient);
    await box.sandbox.setConditions(conditions);
    const diagnosis = await patient.diagnose().finally(() => box.sandbox.setConditions({}).then(mend));
    expect([...new Set(diagnosis.findings.map(({ rule }) => rule))]).toEqual(["node-to-node-blocked"]);
    return { unseen: diagnosis.unseen, undecided: [...new Set(diagnosis.undecided.map(({ rule }) => rule))].sort() };
  }

  it("judges the rest when calls are denied", async () => {
    const refuse = { "iam:GetRole": "AccessDenied", "ec2:DescribeRouteTables": "UnauthorizedOperation" };
    expect(await diagnoseUnder({ refuse })).toEqual({
      unseen: ["Your credentials may not call ec2:DescribeRouteTables.", "Your credentials may not call iam:GetRole."],
      undecided: [
        "irsa-trust-mismatch",
        "no-egress-path",
        "resource-missing",
        "role-lacks-permission",
        "workload-identity-missing",
        "wrong-partition",
      ],
    });
  });

  it("sees everything though calls are throttled or fail", async () => {
    expect(await diagnoseUnder({ throttleEvery: 9, failEvery: 14 })).toEqual({ unseen: [], undecided: [] });
  });

  it("judges AWS when the API server is out of reach", async () => {
    const setPublic = (endpointPublicAccess: boolean) =>
      soon(() => box.aws().eks.updateClusterConfig({ name: NAME, resourcesVpcConfig: { endpointPublicAccess } }));
    await setPublic(false);
    await box.sandbox.setConditions({ outside: true });
    await soon(async () =>
      expect(await failureOf(box.kubectl("get", "nodes", "--request-timeout=1s"))).not.toBe(WORKED),
    );
    const { unseen, undecided } = await diagnoseUnder({ outside: true }).finally(() => setPublic(true));
    expect(unseen).toEqual([expect.stringContaining("Cannot reach the API server of cluster ward")]);
    expect(undecided).toEqual(
      expect.arrayContaining([
        "aws-auth-malformed",
        "node-role-unmapped",
        "storage-class-broken",
        "volume-unmountable",
      ]),
    );
    expect(undecided).not.toContain("vpc-dns");
  });
});

it(`${LOCK_OUT.rule}: ${LOCK_OUT.what}`, () => tryFault(LOCK_OUT));
