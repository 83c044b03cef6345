import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { thingsIn } from "../../support/account.ts";
import { folderWith, hawser } from "../../support/cli.ts";
import { editable, eventsIn, unwrapped } from "../../support/edits.ts";
import { claim, deployment } from "../../support/objects.ts";
import { eventually, type KubeTools } from "../../support/sandbox.ts";
import { box } from "./box.ts";

const region = "ap-southeast-1";
const FILE = "guarded.yaml";
const FIRST = {
  name: "guarded",
  region,
  network: { zones: 2 },
  controlPlane: { secretsKey: true },
  nodes: { main: { size: 1 } },
  storage: { shared: { type: "efs" }, fast: { type: "ebs" } },
  identities: { "default/web": { policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] }, "default/idle": {} },
};

const stateFile = () => join(box.directory, ".hawser/sandbox/specs/guarded/terraform/terraform.tfstate");

async function secretsKey() {
  const { cluster } = await box.aws(region).eks.describeCluster({ name: "guarded" });
  return cluster!.encryptionConfig![0].provider!.keyArn;
}

/** Runs Hawser on the same spec and state as a user who may do anything in AWS, and is unknown to the cluster. */
async function stranger() {
  const { iam } = box.aws();
  await iam.createUser({ UserName: "stranger" });
  await iam.attachUserPolicy({ UserName: "stranger", PolicyArn: "arn:aws:iam::aws:policy/AdministratorAccess" });
  const { AccessKeyId, SecretAccessKey } = (await iam.createAccessKey({ UserName: "stranger" })).AccessKey!;
  const env = { ...box.sandbox.env, AWS_ACCESS_KEY_ID: AccessKeyId, AWS_SECRET_ACCESS_KEY: SecretAccessKey };
  const cwd = folderWith();
  symlinkSync(join(box.directory, FILE), join(cwd, FILE));
  symlinkSync(join(box.directory, ".hawser/sandbox"), join(cwd, ".hawser"));
  return (...args: string[]) => hawser([...args, FILE], { cwd, env });
}

export function refusals() {
  const edit = editable(box, FILE, FIRST);
  let kube: KubeTools;

  async function refused(...args: string[]) {
    const before = [readFileSync(stateFile(), "utf8"), await thingsIn(box, region)];
    const { exitCode, all } = await box.hawser(...args, "--yes");
    expect(exitCode, all).toBe(1);
    expect([readFileSync(stateFile(), "utf8"), await thingsIn(box, region)]).toEqual(before);
    return unwrapped(all);
  }

  test.sequential("an edit that would cut a pod off from its claims and its role names each, and changes nothing", async () => {
    await box.apply(edit());
    kube = await box.kubeOf(FILE);
    const volumes = ["files", "disk"].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
    await kube.create(
      claim("files", "shared"),
      claim("disk", "fast"),
      deployment("web", { serviceAccountName: "web", volumes }),
    );
    await eventually(async () => expect((await kube.get("deployment", "web")).status.readyReplicas).toBe(1));
    const output = await refused("apply", edit({ storage: { renamed: { type: "efs" } }, identities: {} }));
    expect(output.match(/--allow-replace \S+\./g)).toEqual(
      ["storage.shared", "storage.fast", "identities.default/web"].map((name) => `--allow-replace ${name}.`),
    );
    expect(output).toMatch(/guarded\.yaml:\d+.*mount targets of fs-\w+, and PersistentVolumeClaim default\/files/);
    expect(output).toContain("Deployment default/web could not start again");
  });

  test.sequential("another range for the VPC stops at its line", async () => {
    const output = await refused("apply", edit({ ...FIRST, network: { zones: 2, cidr: "10.9.0.0/16" } }));
    expect(output).toMatch(
      /guarded\.yaml:5:\d+ network\.cidr .*cannot leave its VPC.*--allow-replace aws_eks_cluster\.this/,
    );
  });

  test.sequential("a resource that another root put into the state stops apply and destroy", async () => {
    const stored = readFileSync(stateFile(), "utf8");
    const state = JSON.parse(stored);
    const addon = state.resources.find(({ type }) => type === "aws_eks_addon");
    writeFileSync(
      stateFile(),
      JSON.stringify({ ...state, resources: [...state.resources, { ...addon, name: "mine" }] }),
    );
    for (const command of ["apply", "destroy"])
      expect(await refused(command, edit(FIRST))).toContain("aws_eks_addon.mine, which Hawser did not declare");
    writeFileSync(stateFile(), stored);
  });

  test.sequential("a caller whom the cluster does not admit changes nothing, unless the spec lets them in first", async () => {
    const asStranger = await stranger();
    const plan = await asStranger("plan", "--detailed-exitcode");
    expect(plan.exitCode, plan.all).toBe(1);
    expect(plan.all).toContain("no changes in AWS. The Kubernetes half was not read");

    const RoleName = `guarded-${region}-default.idle`;
    edit({ identities: { "default/web": FIRST.identities["default/web"] } });
    expect((await asStranger("apply", "--yes")).all).toContain("Stopped by no-admin-access. Nothing was changed.");
    await box.aws().iam.getRole({ RoleName });

    const key = await secretsKey();
    edit({
      access: { admins: ["arn:aws:iam::123456789012:user/stranger"] },
      storage: { ...FIRST.storage, sealed: { type: "efs", key } },
    });
    const { exitCode, all } = await asStranger("apply", "--yes");
    expect(exitCode, all).toBe(0);
    const order = ["Access: done", "Enter the cluster: done", "Identities: done"];
    expect(eventsIn(all, order), all).toEqual(order);
    await expect(box.aws().iam.getRole({ RoleName })).rejects.toThrow("not found");
  });

  test.sequential("destroy stops for a stranger's interface in the VPC, and then keeps the key of kept data", async () => {
    const { ec2, eks, kms } = box.aws(region);
    const KeyId = await secretsKey();
    const { resourcesVpcConfig } = (await eks.describeCluster({ name: "guarded" })).cluster!;
    const { NetworkInterfaceId } = (
      await ec2.createNetworkInterface({
        SubnetId: resourcesVpcConfig!.subnetIds![0],
        Description: "RDSNetworkInterface",
      })
    ).NetworkInterface!;
    expect(await refused("destroy", FILE)).toContain(
      `It holds the network interface ${NetworkInterfaceId} (RDSNetworkInterface), which`,
    );
    await ec2.deleteNetworkInterface({ NetworkInterfaceId });

    expect(unwrapped(await box.succeed("destroy", FILE, "--yes"))).toMatch(/The key \S+ is kept/);
    const { KeyMetadata } = await kms.describeKey({ KeyId });
    expect(KeyMetadata?.KeyState).toBe("Enabled");
    expect(await thingsIn(box, region)).toEqual([expect.stringMatching(/^vol-/)]);
  });
}
