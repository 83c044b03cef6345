import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { template } from "../../support/controller-charts.ts";
import { asConsole, asEksctl, asTerraform, FROM, kubeOfForeign, TO } from "../../support/foreign-clusters.ts";
import { deployment } from "../../support/objects.ts";
import { eventually, type KubeTools, readyNodes } from "../../support/sandbox.ts";
import { box, emptyAfterwards } from "./box.ts";

/** One foreign cluster on its way to being Hawser's. */
function adoption(name: string, region: string) {
  const file = `${name}.yaml`;
  let kube: KubeTools;
  const running = () =>
    kube.kubectl("get", "nodes,pods", "-A", "-o", "custom-columns=NAME:.metadata.name,UID:.metadata.uid");
  const spec = () => parse(readFileSync(join(box.directory, file), "utf8"));
  return {
    file,
    spec,
    get kube() {
      return kube;
    },
    async settle(nodes: number) {
      kube = await kubeOfForeign(box, name, region);
      await kube.create(deployment("app"));
      await eventually(async () => {
        expect(await readyNodes(kube)).toHaveLength(nodes);
        expect((await kube.get("pods", "-A")).items.filter(({ status }) => status.phase !== "Running")).toEqual([]);
      });
    },
    import: (...flags: string[]) =>
      box.succeed("import", "--cluster", name, "--region", region, "--out", file, ...flags),
    edit: (change: object) => box.write(file, stringify({ ...spec(), ...change })),
    async takeOver() {
      const before = await running();
      expect(await box.apply(file)).toMatch(new RegExp(`${name} in ${region}: \\d+ to adopt, 1 to create\\.`));
      expect(await running()).toBe(before);
      await box.expectNoChanges(file);
    },
    async upgrade(change = {}) {
      this.edit({ kubernetes: TO, ...change });
      await box.apply(file);
      expect((await box.aws(region).eks.describeCluster({ name })).cluster!.version).toBe(TO);
      return (await readyNodes(kube)).map(({ status }) => status.nodeInfo.kubeletVersion.slice(1, 5)).sort();
    },
  };
}

export function fromEksctl() {
  const [name, region] = ["of-eksctl", "us-west-1"];
  const cluster = adoption(name, region);
  const { file } = cluster;
  emptyAfterwards(region);

  test.sequential("is imported, and an edit cannot ride along", async () => {
    await asEksctl(box, name, region);
    await cluster.settle(2);
    mkdirSync(join(box.directory, "notes/templates"), { recursive: true });
    box.write("notes/Chart.yaml", "apiVersion: v2\nname: notes\nversion: 1.0.0\n");
    box.write("notes/templates/all.yaml", template(deployment("notes")));
    await box.run("helm", [
      "install",
      "notes",
      "./notes",
      "--set",
      "color=red",
      "--wait",
      "--kubeconfig",
      `${name}.context.json.kubeconfig`,
    ]);

    const said = await cluster.import("--chart", "default/notes=./notes");
    expect(said).toMatch(
      /Left running, and not owned.*DaemonSet kube-system\/aws-node.*Deleting those deletes the cluster/s,
    );
    const { nodes } = cluster.spec();
    cluster.edit({ nodes: { ...nodes, "ng-1": { ...nodes["ng-1"], instanceTypes: ["m5.xlarge"] } } });
    const edited = await box.hawser("apply", file, "--yes");
    expect(edited.exitCode, edited.all).toBe(1);
    expect(edited.all).toMatch(/replace\s+aws_eks_node_group.ng-1,\s+for\s+its\s+instance_types/);
    cluster.edit({ nodes });
  });

  test.sequential("is taken over with the same nodes and pods, and plans empty", () => cluster.takeOver());

  test.sequential("is upgraded, and loses the row that leaves its spec", async () => {
    const { access } = cluster.spec();
    const principals = access.principals.filter(({ username }) => username !== "ann");
    // The self-managed group's own template holds its image.
    expect(await cluster.upgrade({ access: { ...access, principals } })).toEqual([FROM, TO]);
    expect(await cluster.kube.kubectl("get", "-n", "kube-system", "configmap/aws-auth", "-o", "yaml")).not.toContain(
      "username: ann",
    );
  });

  test.sequential("is released, and then is not the spec's to destroy", async () => {
    expect(await box.succeed("release", file, "--yes")).toContain(`${name} is released`);
    expect((await box.hawser("destroy", file, "--yes")).all).toContain("this spec did not make it");
    expect(await cluster.kube.kubectl("get", "configmaps,secrets,storageclasses", "-A", "--show-labels")).not.toContain(
      "hawser",
    );
    expect(await readyNodes(cluster.kube)).toHaveLength(2);
  });
}

export function fromConsole() {
  const [name, region] = ["of-console", "me-central-1"];
  const cluster = adoption(name, region);
  emptyAfterwards(region);
  test("is imported, taken over, upgraded and destroyed, and its roles stay", async () => {
    await asConsole(box, name, region);
    await cluster.settle(2);
    await cluster.import();
    await cluster.takeOver();
    expect(await cluster.upgrade()).toEqual([TO, TO]);
    await box.succeed("destroy", cluster.file, "--yes");
    expect((await box.aws(region).eks.listClusters({})).clusters).toEqual([]);
    expect((await box.aws().iam.getRole({ RoleName: `${name}-nodes` })).Role).toBeDefined();
  });
}

export function fromTerraform() {
  const [name, region] = ["of-terraform", "ap-south-2"];
  const cluster = adoption(name, region);
  emptyAfterwards(region);
  test("lets go by the printed blocks, and is taken over and upgraded", async () => {
    const root = await asTerraform(box, name, region);
    await cluster.settle(2);
    const blocks = (await cluster.import("--state", root.state)).match(/removed \{.*?\n {2}\}/gs)!;
    const main = readFileSync(join(root.cwd, "main.tf"), "utf8");
    writeFileSync(
      join(root.cwd, "main.tf"),
      [main.replace(/^resource "aws_eks_.*?^\}\n/gms, ""), ...blocks].join("\n"),
    );
    expect((await root.tofu("apply", "-auto-approve", "-no-color")).stdout).toContain("0 destroyed");
    await cluster.takeOver();
    expect(await cluster.upgrade()).toEqual([TO, TO]);
  });
}
