import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { thingsIn } from "../../support/account.ts";
import { CLI } from "../../support/cli.ts";
import { buildFirstRelease } from "../../support/first-release.ts";
import { type KubeTools, readyNodes } from "../../support/sandbox.ts";
import { box } from "./box.ts";

const region = "ap-northeast-3";
const reader = { policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] };
const SPEC = {
  name: "heir",
  region,
  network: { zones: 2 },
  nodes: { eks: { size: 1 }, own: { type: "self-managed", size: 1 } },
};
const GUEST = { name: SPEC.name, region, existing: true, identities: { "team/app": reader } };

// These runs get the sandbox's environment and no `--sandbox`, so that their files lie where a user's do.
const folder = join(box.directory, "heir");
const [work, lock, saved] = [
  join(folder, ".hawser"),
  join(folder, "hawser.lock.json"),
  join(box.directory, "heir-saved"),
];
const write = (name: string, spec: object) => writeFileSync(join(folder, name), stringify(spec));
const lose = (...paths: string[]) => paths.map((path) => rmSync(path, { recursive: true }));

async function run(cli: string, ...args: string[]) {
  const { exitCode, all } = await box.run(process.execPath, [cli, ...args], { cwd: folder, reject: false });
  expect(exitCode, String(all)).toBe(0);
  return String(all);
}

/** The kinds of change in a plan's last line. */
function actionsIn(output: string) {
  return output.match(/^heir in \S+: .*/m)?.[0].match(/(?<=to )\w+/g);
}

/** All that a replacement or a roll would change. */
async function identity() {
  const { ec2, eks, iam } = box.aws(region);
  const roles = (await iam.listRoles({})).Roles!.filter(({ RoleName }) => RoleName!.startsWith("heir-"));
  return {
    things: await thingsIn(box, region),
    roles: roles.map(({ RoleId }) => RoleId).sort(),
    groups: (await eks.listNodegroups({ clusterName: SPEC.name })).nodegroups,
    versions: (await ec2.describeLaunchTemplates({})).LaunchTemplates!.map((one) => one.LatestVersionNumber),
  };
}

export function upgradeAndLoss() {
  let kube: KubeTools;
  let before: unknown;

  test.sequential("the first release makes a cluster, and a second spec adds to it", async () => {
    const first = await buildFirstRelease(join(box.directory, "first-release"));
    mkdirSync(folder);
    write("heir.yaml", SPEC);
    write("guest.yaml", GUEST);
    await run(first, "apply", "heir.yaml", "--yes");
    await run(first, "apply", "guest.yaml", "--yes");
    box.write("heir.yaml", SPEC);
    kube = await box.kubeOf("heir.yaml");
    before = await identity();
    cpSync(work, saved, { recursive: true, verbatimSymlinks: true });
  });

  test.sequential("on a fresh clone a plan adopts what is the spec's, and stores nothing", async () => {
    const locked = readFileSync(lock, "utf8");
    lose(work);
    const output = await run(CLI, "plan", "heir.yaml");
    expect(actionsIn(output)).toEqual(["adopt", "update"]);
    for (const address of ["aws_eks_cluster.this", "aws_nat_gateway.this"]) expect(output).toContain(`< ${address}`);
    expect(output).not.toContain("team_app");
    expect(readdirSync(join(work, "specs/heir/terraform")).filter((name) => /\.tf(state|plan)/.test(name))).toEqual([]);
    expect(readFileSync(lock, "utf8")).toBe(locked);
  });

  test.sequential("with its state, this release takes it over, replaces nothing and rolls no node", async () => {
    lose(work);
    cpSync(saved, work, { recursive: true, verbatimSymlinks: true });
    expect(actionsIn(await run(CLI, "apply", "heir.yaml", "--yes"))).toEqual(["update"]);
    expect(await identity()).toEqual(before);
  });

  test.sequential("with no state, the second spec's destroy finds its role and its ownership record", async () => {
    lose(work);
    await run(CLI, "destroy", "guest.yaml", "--yes");
    expect(await kube.kubectl("get", "serviceaccounts,configmaps", "-A")).not.toMatch(/team +app|inventory-spec/);
    const { things } = before as { things: string[] };
    expect(await thingsIn(box, region)).toEqual(things.filter((thing) => !thing.endsWith("team.app")));
  });

  test.sequential("with no state and no lock, a renamed and edited spec changes just what was edited", async () => {
    const namesOf = async (...flags: string[]) =>
      (await readyNodes(kube, ...flags)).map(({ metadata }) => metadata.name);
    const staying = await namesOf("-l", "hawser/node-group=eks");
    lose(work, lock, join(folder, "heir.yaml"));
    write("renamed.yaml", { ...SPEC, nodes: { eks: SPEC.nodes.eks }, identities: { "shop/cart": reader } });
    const output = await run(CLI, "apply", "renamed.yaml", "--yes");
    expect(actionsIn(output)).toEqual(["delete", "adopt", "create"]);
    expect(await namesOf()).toEqual(staying);
    expect((await thingsIn(box, region)).filter((thing) => /heir\.own|self-managed-own/.test(thing!))).toEqual([]);
    await run(CLI, "plan", "renamed.yaml", "--detailed-exitcode");
  });

  test.sequential("with a stale state, destroy leaves nothing", async () => {
    const state = "terraform/terraform.tfstate";
    cpSync(join(saved, "specs/heir", state), join(work, "specs/renamed", state));
    expect(await run(CLI, "destroy", "renamed.yaml", "--yes")).toContain("< aws_iam_role.identity_shop_cart");
    expect(await thingsIn(box, region)).toEqual([]);
  });
}
