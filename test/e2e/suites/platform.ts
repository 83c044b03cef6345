// One cluster carries the README's platform. What charts and manifests do from day to day needs no engine, and is in installs.ts.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { Route53 } from "@aws-sdk/client-route-53";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { thingsIn } from "../../support/account.ts";
import { serveCharts } from "../../support/chart-server.ts";
import { CONTROLLER_CHARTS } from "../../support/controller-charts.ts";
import { editable, unwrapped } from "../../support/edits.ts";
import { eventually, type KubeTools } from "../../support/sandbox.ts";
import { box } from "./box.ts";
import { chartsAndManifests, cutShort } from "./installs.ts";

const region = "eu-central-2";
const FILE = "platform.yaml";
const EXAMPLE = new URL("../../../examples/platform", import.meta.url).pathname;

async function inAws() {
  const { settings } = box.aws(region);
  const route53 = new Route53(settings);
  const zone = (await route53.listHostedZones({})).HostedZones!.find(({ Name }) => Name === "shop.example.com.");
  const { ResourceRecordSets } = await route53.listResourceRecordSets({ HostedZoneId: zone!.Id });
  const elb = new ElasticLoadBalancingV2(settings);
  return {
    records: ResourceRecordSets!.filter(({ Type }) => Type !== "NS" && Type !== "SOA"),
    balancers: (await elb.describeLoadBalancers({})).LoadBalancers!.map(({ DNSName }) => DNSName),
    targetGroups: (await elb.describeTargetGroups({})).TargetGroups!,
  };
}

export async function platform() {
  const server = await serveCharts([...CONTROLLER_CHARTS]);
  afterAll(server.close);
  const example = parse(readFileSync(join(EXAMPLE, "hawser.yaml"), "utf8"));
  const fromHere = (settings: object | true) => ({ ...(settings !== true && settings), repository: server.repository });
  const controllers = ["loadBalancer", "externalDns", "certManager", "externalSecrets"].map((key) => [
    key,
    fromHere(example[key]),
  ]);
  const FIRST = { ...example, ...Object.fromEntries(controllers), region, kubernetes: "1.36", network: { zones: 2 } };
  const edit = editable(box, FILE, FIRST);
  let kube: KubeTools;

  test.sequential("one apply gives an app its balancer, its record, its certificate and its secret", async () => {
    cpSync(join(EXAMPLE, "web"), join(box.directory, "web"), { recursive: true });
    const output = unwrapped(await box.apply(edit()));
    expect(output).toContain("Install and await loadBalancer; then certManager, externalDns and externalSecrets; then");
    expect(output).toContain("Chart shop/web 0.1.0: healthy");
    expect(output).toContain("no stand-in for these: shop/web.");
    kube = await box.kubeOf(FILE);
    const { hostname } = (await kube.get("ingress", "web", "-n", "shop")).status.loadBalancer.ingress[0];
    await eventually(async () => {
      const { balancers, records } = await inAws();
      expect(balancers).toEqual([hostname]);
      expect(records.find(({ Name }) => Name === "shop.example.com.")?.AliasTarget?.DNSName).toContain(hostname);
    });
    const { items } = await kube.get("secrets", "web", "web-tls", "-n", "shop");
    expect([atob(items[0].data.value), atob(items[1].data["tls.crt"])]).toEqual([
      "stand-in",
      expect.stringContaining("CERTIFICATE"),
    ]);
  });

  test.sequential("the second plan is empty, though a chart renders at random, and fetches nothing", async () => {
    const asked = server.requests.length;
    await box.expectNoChanges(FILE);
    expect(server.requests).toHaveLength(asked);
    expect(await box.succeed("doctor", FILE)).toContain(" 0 failed");
  });

  test.sequential("a controller that objects depend on is not removed", async () => {
    const file = edit(Object.fromEntries(controllers.map(([key]) => [key, undefined])));
    const { exitCode, all } = await box.hawser("apply", file, "--yes", "--only", "kubernetes");
    expect(exitCode, all).toBe(1);
    for (const [key, dependent] of Object.entries({
      loadBalancer: "Ingress shop/web",
      externalDns: "Ingress shop/web",
      certManager: "Certificate shop/web-tls",
      externalSecrets: "ExternalSecret shop/web",
    }))
      expect(unwrapped(all)).toContain(`would remove ${key}, and ${dependent} would stop working`);
    edit(FIRST);
  });

  chartsAndManifests({ edit, first: FIRST, kube: () => kube, fromHere });

  test.sequential("a broken controller's balancer, record and finalizer go with it", async () => {
    for (const [namespace, name] of [
      ["kube-system", "aws-load-balancer-controller"],
      ["external-dns", "external-dns"],
    ])
      await kube.kubectl("scale", "deployment", name!, "-n", namespace!, "--replicas=0");
    const file = edit({ loadBalancer: undefined, externalDns: undefined, charts: undefined });
    const output = await box.apply(file, "--only", "kubernetes");
    expect(output).toMatch(/Removed the load balancer k8s-shopweb.*Removed the security group/s);
    expect(await inAws()).toEqual({ records: [], balancers: [], targetGroups: [] });
    expect((await kube.get("ingresses,externalsecrets", "-A")).items).toEqual([]);
    expect(output).toContain("- Namespace external-dns");
  });

  test.sequential("an apply that is interrupted at each step resumes, and destroy leaves nothing", async () => {
    const file = edit(FIRST);
    for (const step of ["Kubernetes objects", "Controller loadBalancer", "Controller externalDns", "Chart shop/web"])
      await cutShort(file, `${step}: started`, "SIGINT", "--only", "kubernetes");
    await box.apply(file, "--only", "kubernetes");
    await eventually(async () => expect((await inAws()).records).toHaveLength(2));
    const output = await box.succeed("destroy", file, "--yes");
    expect(output).toMatch(/Remove shop\/web: done.*Remove loadBalancer: done/s);
    expect(output).not.toContain("CustomResourceDefinition");
    expect(await inAws()).toEqual({ records: [], balancers: [], targetGroups: [] });
    expect(await thingsIn(box, region)).toEqual([]);
  });
}
