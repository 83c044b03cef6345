import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { afterEach, beforeAll, expect, test } from "vitest";
import { thingsIn } from "../../support/account.ts";
import { CLI } from "../../support/cli.ts";
import { eventually, readyNodes } from "../../support/sandbox.ts";
import { box } from "./box.ts";

const SPEC = {
  network: { zones: 2 },
  nodes: { main: { size: 1 } },
  identities: { "shop/cart": { preset: "external-dns", zones: ["example.com"] } },
};

const [REGION, STORMY_REGION] = ["sa-east-1", "ap-northeast-1"];
box.write("hawser.json", { name: "shop", region: REGION, ...SPEC });
box.write("stormy.json", { name: "stormy", region: STORMY_REGION, ...SPEC });

/** Applies until a line of its progress matches, and then acts. */
async function applyUntil(spec: string, line: RegExp, act: (child) => unknown) {
  const child = execa(process.execPath, [CLI, "apply", spec, "--sandbox", "--yes"], {
    cwd: box.directory,
    reject: false,
    all: true,
  });
  for await (const text of createInterface({ input: child.stderr })) if (line.test(text)) break;
  child.stderr.resume();
  await act(child);
  return await child;
}

function enginePid(spec: string): number {
  return JSON.parse(readFileSync(join(box.directory, ".hawser/sandbox/specs", spec, "run.json"), "utf8")).enginePid;
}

async function clusterExists(name: string, region: string) {
  const { cluster } = await eventually(() => box.aws(region).eks.describeCluster({ name }));
  return cluster!;
}

export function interruptions() {
  test.sequential("an apply that is interrupted or killed resumes to an empty plan, with the same cluster", async () => {
    const interrupt = async (step: string, first: () => unknown = () => {}) => {
      const result = await applyUntil("hawser.json", new RegExp(`^${step}: started`), async (child) => {
        await first();
        child.kill("SIGINT");
      });
      expect(result.exitCode, `${step}\n${result.all}`).toBe(130);
      return result.all;
    };
    await interrupt("Plan", async () => {
      const second = await box.hawser("apply", "hawser.json", "--yes");
      expect(second.all).toMatch(/Another run holds the lock: .* has been running `hawser apply`/);
    });
    await interrupt("Control plane", () => clusterExists("shop", REGION));
    const { createdAt } = await clusterExists("shop", REGION);

    // A kill of Hawser alone. Its engine saves the state and ends.
    let engine = 0;
    const killed = await applyUntil("hawser.json", /^Node group main: started/, (child) => {
      engine = enginePid("hawser");
      child.kill("SIGKILL");
    });
    await eventually(() => expect(() => process.kill(-engine, 0)).toThrow());
    expect(killed.all).toContain("Keeping aws_eks_cluster.this");

    await box.apply("hawser.json");
    await box.expectNoChanges("hawser.json");
    expect((await clusterExists("shop", REGION)).createdAt).toEqual(createdAt);
    expect((await box.aws(REGION).eks.listNodegroups({ clusterName: "shop" })).nodegroups).toHaveLength(1);
    expect((await thingsIn(box, REGION)).filter((id) => /^(vpc|eipalloc)-/.test(id!))).toHaveLength(2);
  });

  test.sequential("nodes that cannot join are diagnosed while they are awaited", async () => {
    const { ec2 } = box.aws(REGION);
    box.write("hawser.json", { name: "shop", region: REGION, ...SPEC, nodes: { ...SPEC.nodes, late: { size: 1 } } });
    const result = await applyUntil("hawser.json", /^Plan: done/, async () => {
      const { RouteTables } = await ec2.describeRouteTables({});
      for (const { RouteTableId } of RouteTables!.filter(({ Routes }) =>
        Routes!.some(({ NatGatewayId }) => NatGatewayId),
      )) {
        await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0" });
      }
    });
    expect(result.exitCode, result.all).toBe(1);
    expect(result.all).toMatch(/Stopped waiting for late.*\[no-egress-path\]/s);
  });
}

export function outages() {
  // Where the bad days have run, their cluster serves, which spares an apply.
  beforeAll(async () => {
    const { clusters } = await box.aws(REGION).eks.listClusters({});
    if (!clusters!.includes("shop")) await box.apply("hawser.json");
  });
  afterEach(() => box.sandbox.setConditions({}));

  test("expired credentials give one sentence", async () => {
    await box.sandbox.setConditions({ refuse: { "*": "ExpiredToken" } });
    const { exitCode, all } = await box.hawser("plan", "hawser.json");
    expect(exitCode).toBe(1);
    expect(all).toMatch(/^Your AWS credentials have expired[^\n]*$/);
  });

  test("with one call in ten throttled and one in ten failed, an apply adopts and a destroy finishes", async () => {
    const resourcesVpcConfig = { endpointPublicAccess: false };
    await box.aws(REGION).eks.updateClusterConfig({ name: "shop", resourcesVpcConfig });
    await box.sandbox.setConditions({ throttleEvery: 10, failEvery: 10, outside: true });
    const [applied, destroyed] = await Promise.all([applyAfterKill(), box.succeed("destroy", "hawser.json", "--yes")]);
    expect(applied).toContain("stormy exists outside the state");
    expect(destroyed).toContain("The Kubernetes API cannot be used");

    await box.sandbox.setConditions({});
    expect(await readyNodes(await box.kubeOf("stormy.json"))).toHaveLength(1);
    expect((await thingsIn(box, STORMY_REGION)).filter((id) => /^(vpc|eipalloc)-/.test(id!))).toHaveLength(2);
    expect(await thingsIn(box, REGION)).toEqual([]);
  });
}

async function applyAfterKill() {
  await applyUntil("stormy.json", /^Control plane: started/, async (child) => {
    await clusterExists("stormy", STORMY_REGION);
    process.kill(-enginePid("stormy"), "SIGKILL");
    child.kill("SIGKILL");
  });
  return box.apply("stormy.json");
}
