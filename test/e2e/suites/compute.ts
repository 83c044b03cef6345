import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { thingsIn } from "../../support/account.ts";
import { serveCharts } from "../../support/chart-server.ts";
import { editable, eventsIn, unwrapped } from "../../support/edits.ts";
import { exampleText } from "../../support/examples.ts";
import { KARPENTER_CHART } from "../../support/karpenter-chart.ts";
import { besidesAdopting, SET_AGAIN, withStateLost } from "../../support/lost-state.ts";
import { claim, deployment, podWithClaim } from "../../support/objects.ts";
import { eventually, type KubeTools, readyNodes } from "../../support/sandbox.ts";
import { box } from "./box.ts";

// Which step comes when, and what is refused, is in the tables of test/deploy. These show that the steps work.

const example = (name: string, region: string) => ({ ...parse(exampleText(name)), region });

/** The labels of the node on which an app's one pod runs. */
function nodeOfApp(kube: KubeTools, app: string, expected: object, namespace = "default") {
  return eventually(async () => {
    const { items } = await kube.get("pods", "-n", namespace, "-l", `app=${app}`);
    expect(items.map(({ status }) => status.phase)).toEqual(["Running"]);
    expect((await kube.get("node", items[0].spec.nodeName)).metadata.labels).toMatchObject(expected);
  });
}

async function expectQuiet(file: string) {
  await box.expectNoChanges(file);
  expect(await box.succeed("doctor", file)).toMatch(/ 0 failed/);
}

/** Only the provider can tell whether what a finder gives it is enough to read a resource by. */
async function expectRecoverable(file: string) {
  const plan = () => box.hawser("plan", file, "--format", "json");
  const { exitCode, stdout, all } = await withStateLost(box.directory, file.replace(".yaml", ""), plan);
  expect(exitCode, all).toBe(0);
  expect(stdout).toContain('"adopt"');
  expect(besidesAdopting(stdout, SET_AGAIN)).toEqual([]);
}

/** It goes on with a cluster that has the autoscaler, and the groups `general` and `batch`. */
export async function karpenterSucceedsAutoscaler(file: string, spec: any) {
  const server = await serveCharts([KARPENTER_CHART]);
  afterAll(server.close);
  const edit = editable(box, file, spec);
  const { labels, taints } = spec.nodes.batch;
  const withPool = (name: string) => ({
    repository: server.repository,
    pools: { [name]: { labels, taints, spot: true } },
  });
  let kube: KubeTools;

  test.sequential("Karpenter succeeds it, and takes a group's pods before the group goes", async () => {
    kube = await box.kubeOf(file);
    await kube.create(
      deployment("worker", { nodeSelector: labels, tolerations: [{ key: "workload", value: "batch" }] }),
    );
    await nodeOfApp(kube, "worker", { "hawser/node-group": "batch" });

    const output = await box.apply(
      edit({ autoscaler: undefined, nodes: { general: spec.nodes.general }, karpenter: withPool("batch") }),
    );

    const order = [
      "Remove autoscaler: done",
      "Prove the pools: done",
      "Drain node group batch: done",
      "Pool batch: a node can join",
    ];
    expect(eventsIn(output, order)).toEqual(order);
    await nodeOfApp(kube, "worker", { "karpenter.sh/nodepool": "batch", "karpenter.sh/capacity-type": "spot" });
    await expectQuiet(file);
    await expectRecoverable(file);
  });

  test.sequential("a pool that leaves the spec is drained into its successor", async () => {
    await box.apply(edit({ karpenter: withPool("jobs") }), "--only", "kubernetes");

    await nodeOfApp(kube, "worker", { "karpenter.sh/nodepool": "jobs" });
    expect(await readyNodes(kube, "-l", "karpenter.sh/nodepool=batch")).toEqual([]);
  });

  test.sequential("a pod that may not be evicted stops a pool's removal, but not a destroy", async () => {
    await kube.kubectl("annotate", "pods", "-l", "app=worker", "karpenter.sh/do-not-disrupt=true");
    const refused = await box.hawser("apply", edit({ karpenter: withPool("third") }), "--yes", "--only", "kubernetes");
    expect(unwrapped(refused.all)).toContain(
      "would drain the nodes of jobs, and Deployment default/worker may not be evicted",
    );

    await box.succeed("destroy", file, "--yes");

    expect(await thingsIn(box, spec.region)).toEqual([]);
  });
}

export function autoMode() {
  const [region, file] = ["ca-central-1", "auto.yaml"];
  const edit = editable(box, file, { ...example("auto-mode", region), network: { ipFamily: "ipv6", zones: 2 } });
  let kube: KubeTools;

  test.sequential("gives waiting pods a node and a volume, with no add-on", async () => {
    expect(await box.apply(edit())).toContain("Pool general-purpose: a node can join");
    kube = await box.kubeOf(file);
    expect(await readyNodes(kube)).toEqual([]);

    await kube.create(deployment("web"), claim("disk"), podWithClaim("disk"));

    await nodeOfApp(kube, "web", { "eks.amazonaws.com/compute-type": "auto" });
    await eventually(async () => expect((await kube.get("pod", "disk")).status.phase).toBe("Running"));
    await expectQuiet(file);
    await expectRecoverable(file);
  });

  test.sequential("is switched off once an IPv6 group has taken its pods, and a volume outlasts destroy", async () => {
    await kube.kubectl("delete", "pod", "disk");
    edit({ autoMode: undefined, storage: undefined, nodes: { plain: { type: "self-managed", size: 1 } } });

    const output = await box.apply(file, "--allow-replace", "autoMode", "--allow-replace", "storage.gp3");

    expect(unwrapped(output)).toContain(
      "As you allowed, PersistentVolumeClaim default/disk could no longer be mounted",
    );
    const order = ["Wait for the new nodes: done", "Auto Mode's nodes: done", "Plan the rest: done"];
    expect(eventsIn(output, order)).toEqual(order);
    await nodeOfApp(kube, "web", { "hawser/node-group": "plain" });
    expect(await readyNodes(kube)).toHaveLength(1);
    await box.expectNoChanges(file);
    expect(await box.succeed("destroy", file, "--yes")).toMatch(/vol-\w+ is kept with its data/);
    expect(await thingsIn(box, region)).toEqual([expect.stringMatching(/^vol-/)]);
  });
}

export function mixedCompute() {
  const [region, file] = ["ap-south-1", "mixed.yaml"];
  const mixed = example("mixed", region);
  const { fargate } = example("fargate", region);
  const { controlPlane, hybrid } = mixed;
  const edit = editable(box, file, { ...mixed, network: { zones: 2 }, nodes: {}, hybrid: undefined, fargate });
  let kube: KubeTools;

  test.sequential("with Fargate alone, CoreDNS and a waiting pod get nodes", async () => {
    expect(await box.apply(edit())).toContain("Fargate profile system: a node can join");
    kube = await box.kubeOf(file);
    await kube.create(...app("shop-eu"));

    await nodeOfApp(kube, "web", { "eks.amazonaws.com/compute-type": "fargate" }, "shop-eu");
    expect((await kube.get("deployment", "coredns", "-n", "kube-system")).status.readyReplicas).toBe(2);
    expect((await box.aws(region).ec2.describeInstances({})).Reservations).toEqual([]);
  });

  test.sequential("destroy deletes nothing of a protected cluster", async () => {
    const { exitCode, all } = await box.hawser("destroy", file, "--yes");

    expect([exitCode, unwrapped(all)]).toEqual([
      1,
      expect.stringContaining("protected from deletion, so nothing was changed"),
    ]);
  });

  test.sequential("a profile gets a successor, as Windows, hybrid nodes and a capability come", async () => {
    const { eks } = box.aws(region);
    const profiles = async () => (await eks.listFargateProfiles({ clusterName: "mixed" })).fargateProfileNames!.sort();
    const [apps, system] = await profiles();
    edit({
      controlPlane: { ...controlPlane, deletionProtection: undefined },
      nodes: mixed.nodes,
      hybrid,
      capabilities: { kro: true },
      fargate: { ...fargate, apps: { selectors: [{ namespace: "shop-*" }] } },
    });

    expect(await box.apply(file)).toContain("Hybrid nodes: a node can join");

    expect(await profiles()).toEqual([expect.not.stringContaining(apps!), system]);
    await nodeOfApp(kube, "web", { "eks.amazonaws.com/compute-type": "fargate" }, "shop-eu");
    expect(await readyNodes(kube, "-l", "kubernetes.io/os=windows")).toMatchObject([
      { spec: { taints: expect.arrayContaining([expect.objectContaining({ key: "os" })]) } },
    ]);
    expect((await eks.describeCluster({ name: "mixed" })).cluster).toMatchObject({
      deletionProtection: false,
      upgradePolicy: { supportType: "STANDARD" },
      zonalShiftConfig: { enabled: true },
    });
    expect(parse((await box.hawser("nodeadm", file)).stdout).spec.hybrid.ssm.activationId).toBeTruthy();
    await expectQuiet(file);
    await expectRecoverable(file);
    await box.succeed("destroy", file, "--yes");
    expect(await thingsIn(box, region)).toEqual([]);
  });
}

function app(namespace: string) {
  const web: any = deployment("web");
  web.metadata.namespace = namespace;
  web.spec.template.metadata.labels.tier = "web";
  return [{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }, web];
}
