import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { App, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import { describe, expect, it } from "vitest";
import {
  CertManager,
  Cluster,
  EbsStorage,
  ExternalDns,
  FargateProfile,
  Karpenter,
  LoadBalancerController,
  Manifest,
  Nodes,
  ServiceAccount,
} from "../../src/cdk/index.ts";
import { folderWith } from "../support/cli.ts";
import { ENV, flattened, importedVpc, layerIn, newApp, scenario, statesIn, synthesize, types } from "./scenario.ts";

const CHART = "Custom::AWSCDK-EKS-HelmChart";
const SETTINGS = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } };
const addonsIn = (result, stack: string) =>
  result
    .properties(stack, "AWS::EKS::Addon")
    .map(({ AddonName }) => AddonName)
    .sort();

it.each<[any, object, RegExp]>([
  [Karpenter, { pools: { General: {} } }, /pools\.General: .*lower-case/],
  [Karpenter, { pools: { a: { labels: { "karpenter.sh/x": "y" } } } }, /pools\.a\.labels.*may not set/],
  [Karpenter, { pools: { a: { disruption: { expireAfter: "30d" } } } }, /expireAfter: "30d" is not a duration/],
  [Karpenter, { pools: { a: { imageFamily: "windows-2022-full" } } }, /pools\.a\.imageFamily: .*Server Core/],
  [Karpenter, { pools: { a: { release: "latest" } } }, /release is 'latest'/],
  [Karpenter, { kubectlLayer: undefined }, /A chart needs Helm\. Give kubectlLayer/],
  [ExternalDns, {}, /must be told what it may touch/],
  [CertManager, { email: "ops" }, /email: "ops" is not an email/],
  [CertManager, { via: "irsa" }, /via would have no effect, since it needs no role/],
  [LoadBalancerController, { repository: "eks-charts" }, /repository is 'eks-charts'/],
  [FargateProfile, { selectors: [] }, /selectors/],
  [
    FargateProfile,
    { selectors: [{ namespace: "a" }], vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC } },
    /no public subnet/,
  ],
  [Manifest, { objects: [] }, /objects is \[\]/],
  [Manifest, { objects: [{ kind: "ConfigMap", metadata: { name: "a" } }] }, /objects\[0\].*has no apiVersion/],
  [Manifest, { objects: [SETTINGS], wait: 20 }, /wait is 20\. .*0 to 8/],
  [Nodes, { imageFamily: "windows-2022", instanceTypes: types("m7g.large") }, /Windows runs only on x86/],
  [Nodes, { imageFamily: "windows-2022", disk: { size: 30 } }, /needs 50 GiB/],
  [Nodes, { repair: true }, /repair: .*managed/],
  [EbsStorage, { className: "a", driver: "auto-mode" }, /not in Auto Mode/],
])("refuses a %o with %j", (Construct, props, message) => {
  const { data, cluster } = scenario((stack) => ({ vpc: "vpcSubnets" in props ? undefined : importedVpc(stack) }));
  expect(() => new Construct(data, "It", { cluster, kubectlLayer: layerIn(data), ...props })).toThrow(message);
});

it.each([
  [{ tier: "xl" }, /tier: /],
  [{ ipFamily: "ipv6", serviceCidr: "172.20.0.0/16" }, /serviceCidr/],
  [(stack) => ({ ipFamily: "ipv6", vpc: new ec2.Vpc(stack, "Vpc") }), /give no IPv6 address/],
  [{ autoMode: true, proxy: { url: "http://proxy.example" } }, /built-in pools cannot be given a proxy/],
  [{ autoMode: { pools: { system: {} } } }, /autoMode\.pools\.system: EKS keeps the name/],
  [{ addons: { "vpc-cni": false } }, /Only coredns can be left out/],
])("refuses a cluster with %j", (props, message) => {
  expect(() => scenario(props)).toThrow(message);
});

it("refuses aws-auth in a manifest, though it holds a value that only CloudFormation knows", () => {
  const { data, cluster } = scenario();
  const objects = [{ ...SETTINGS, metadata: { name: "aws-auth" }, data: { mapRoles: cluster.role.roleArn } }];
  expect(() => new Manifest(data, "Auth", { cluster, objects })).toThrow(/would erase the rows/);
  new Manifest(data, "Other", { cluster, objects: [{ ...objects[0], metadata: { name: cluster.clusterName } }] });
});

describe("a chart", () => {
  it("is refused where no node could run it", () => {
    const { app, control, data, cluster } = scenario();
    new Nodes(data, "Workers", { cluster });
    new LoadBalancerController(control, "Balancers", { cluster, kubectlLayer: layerIn(control) });
    expect(() => app.synth()).toThrow(/Balancers: No node could run it/);
  });

  it("is refused beside the same add-on", () => {
    const { app, data, cluster } = scenario({ addons: { "cert-manager": {} } });
    new Nodes(data, "Workers", { cluster });
    new CertManager(data, "Certificates", { cluster, kubectlLayer: layerIn(data) });
    expect(() => app.synth()).toThrow(/also has the add-on cert-manager/);
  });

  it("brings a provider to its own stack alone, between the nodes' stack and the application's", () => {
    const { app, data, cluster } = scenario({ addons: {} });
    const [system, shop] = ["System", "Shop"].map((id) => new Stack(app, id, { env: ENV })) as [Stack, Stack];
    new Manifest(shop, "Settings", { cluster, objects: [SETTINGS] });
    new LoadBalancerController(system, "Balancers", { cluster, kubectlLayer: layerIn(system) });
    new Nodes(data, "Workers", { cluster, type: "managed" });
    const result = synthesize(app);
    const withLayers = ["Control", "Data", "System", "Shop"].filter((stack) =>
      result.properties(stack, "AWS::Lambda::Function").some(({ Layers }) => Layers),
    );
    expect(withLayers).toEqual(["System"]);
    expect([result.waitsFor("System"), result.waitsFor("Shop")]).toEqual([
      expect.arrayContaining(["Data"]),
      expect.arrayContaining(["System"]),
    ]);
    expect(result.findings()).toEqual([]);
  });

  it("comes before an add-on that needs it", () => {
    const { app, data, cluster } = scenario({ addons: { adot: {} } });
    new Nodes(data, "Workers", { cluster, type: "managed" });
    new CertManager(data, "Certificates", { cluster, kubectlLayer: layerIn(data) });
    const result = synthesize(app);
    const adot = result.resources("Data", "AWS::EKS::Addon").find(({ Properties }) => Properties.AddonName === "adot");
    expect(adot.DependsOn).toContain(result.resources("Data", CHART)[0].id);
    expect(result.warnings()).not.toContain("addon-prerequisite:adot");
  });

  it("runs on Fargate alone, with CoreDNS, behind a private endpoint", () => {
    const { app, data, cluster } = scenario({ endpoint: "private" });
    new Karpenter(data, "Karpenter", { cluster, kubectlLayer: layerIn(data) });
    new FargateProfile(data, "System", { cluster, selectors: [{ namespace: "kube-system" }] });
    new FargateProfile(data, "Batch", { cluster, selectors: [{ namespace: "batch" }] });
    const result = synthesize(app);
    const [first, second] = result.resources("Data", "AWS::EKS::FargateProfile");
    expect(second.DependsOn).toContain(first.id);
    expect(result.properties("Data", "AWS::EKS::Addon")).toMatchObject([
      { ConfigurationValues: '{"computeType":"Fargate"}' },
    ]);
    expect(result.findings()).toEqual([]);
  });
});

describe("Auto Mode", () => {
  it("has no add-on until there are other nodes", () => {
    const addonsWith = (declare = (_stack, _cluster) => {}) => {
      const { app, data, cluster } = scenario({ autoMode: true });
      new ServiceAccount(data, "App", { cluster, name: "app", via: "pod-identity" });
      declare(data, cluster);
      const result = synthesize(app);
      expect(result.findings()).toEqual([]);
      return [...addonsIn(result, "Control"), ...addonsIn(result, "Data")];
    };
    expect(addonsWith()).toEqual([]);
    expect(addonsWith((stack, cluster) => new Nodes(stack, "Own", { cluster }))).toEqual([
      "coredns",
      "eks-pod-identity-agent",
      "kube-proxy",
      "vpc-cni",
    ]);
  });

  it("gives up the default IngressClass to the load balancer controller", () => {
    const { app, data, cluster } = scenario({ autoMode: { ingressClass: "auto" } });
    new LoadBalancerController(data, "Balancers", { cluster, kubectlLayer: layerIn(data) });
    expect(statesIn(synthesize(app), "Control")[0].objects[0].metadata).toEqual({ name: "auto" });
  });
});

describe("nodes on a default aws-eks-v2 cluster", () => {
  function upstream(declare) {
    const app = newApp();
    const [control, data] = ["Control", "Data"].map((id) => new Stack(app, id, { env: ENV })) as [Stack, Stack];
    declare(new eks.Cluster(control, "Cluster", { version: eks.KubernetesVersion.V1_35 }), data);
    return synthesize(app);
  }
  const ownCni = (cluster) => new eks.Addon(cluster.stack, "Cni", { cluster, addonName: "vpc-cni" });

  it("get the three add-ons, beside one that the app declares", () => {
    const result = upstream((cluster, data) => [
      ownCni(cluster),
      new Nodes(data, "Workers", { cluster, type: "managed" }),
    ]);
    expect([...addonsIn(result, "Control"), ...addonsIn(result, "Data")].sort()).toEqual([
      "coredns",
      "kube-proxy",
      "vpc-cni",
    ]);
    expect(result.findings()).toEqual([]);
  });

  it("refuse one that is declared after them", () => {
    expect(() => upstream((cluster, data) => [new Nodes(data, "Workers", { cluster }), ownCni(cluster)])).toThrow(
      /vpc-cni twice/,
    );
  });

  it("draw an error from check when they are told that the add-ons exist", () => {
    const result = upstream((cluster, data) => new Nodes(data, "Workers", { cluster, coreAddons: "existing" }));
    expect(result.findings().join()).toContain("cni-not-before-nodes");
  });
});

it("keeps the audit log when the stack goes", () => {
  const [logs] = synthesize(scenario({ logs: {} }).app)
    .resources("Control", "AWS::Logs::LogGroup")
    .filter(({ Properties }) => Properties.LogGroupName);
  expect([logs.DeletionPolicy, logs.UpdateReplacePolicy]).toEqual(["RetainExceptOnCreate", "Retain"]);
});

it("keeps the control plane out of a zone that EKS refuses, in a region that has one", () => {
  const app = new App({ outdir: folderWith() });
  const stack = new Stack(app, "East", { env: { ...ENV, region: "us-east-1" } });
  new Cluster(stack, "Cluster", { version: "1.36", zones: ["a", "b", "e"].map((last) => `us-east-1${last}`) });
  const result = synthesize(app);
  const [{ id, Properties }] = result.resources("East", "Custom::HawserSubnets");
  expect(Properties.ZoneIds.map((zone) => zone["Fn::GetAtt"][0])).toEqual(Properties.SubnetIds.map(({ Ref }) => Ref));
  expect(result.properties("East", "AWS::EKS::Cluster")[0].ResourcesVpcConfig.SubnetIds).toEqual({
    "Fn::GetAtt": [id, "SubnetIds"],
  });
  expect(result.facts().cluster.subnets).toHaveLength(3);
});

it("gives the function that drains nodes the proxy's authority", () => {
  const caBundle = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  const { app, data, cluster } = scenario({
    endpoint: "private",
    proxy: { url: "http://proxy.example:3128", caBundle },
  });
  new Nodes(data, "Workers", { cluster });
  const result = synthesize(app);
  const [{ Metadata }] = result.resources("Data", "AWS::Lambda::LayerVersion");
  const folder = join(result.folder, Metadata["aws:asset:path"]);
  const watcher = result.properties("Data", "AWS::Lambda::Function").find(({ Handler }) => Handler === "index.nodes");
  expect(flattened(watcher.Environment.Variables.AWS_CA_BUNDLE)).toBe(`/opt/${readdirSync(folder)}`);
  expect(readFileSync(join(folder, readdirSync(folder)[0]!), "utf8")).toBe(caBundle);
});

it("brings no function to watch nodes that never roll", () => {
  const { app, data, cluster } = scenario({ addons: { coredns: false } });
  new Nodes(data, "Workers", { cluster, rollingUpdate: false });
  expect(synthesize(app).resources("Data", "AWS::Lambda::Function")).toEqual([]);
});
