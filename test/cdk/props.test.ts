import { readdirSync, readFileSync } from "node:fs";
import { CfnParameter, type Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { expect, it } from "vitest";
import { Autoscaler, EbsStorage, EfsStorage, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { flattened, importedVpc, scenario, synthesize, types } from "./scenario.ts";

it.each([
  [{ version: 1.3 }, /version is 1\.3\. .*string/],
  [{ version: "1.35.2" }, /version is '1\.35\.2'\. Give a minor/],
  [{ clusterName: "my cluster" }, /clusterName is 'my cluster'\. Use/],
  [{ accessMode: "API" }, /accessMode is 'API'\. Choose one of entries, aws-auth, both/],
  [{ endpoint: "private", publicCidrs: ["203.0.113.0/24"] }, /publicCidrs would have no effect/],
  [{ publicCidrs: [] }, /publicCidrs is \[\]\. EKS takes that to mean anywhere/],
  [{ publicCidrs: ["203.0.113.7"] }, /'203\.0\.113\.7'\. Write a range/],
  [{ publicCidrs: ["10.8.0.0/16"] }, /'10\.8\.0\.0\/16'\. EKS takes no private range/],
  [{ publicCidrs: ["198.51.100.0/24"] }, /EKS takes no range reserved for documentation/],
  [{ serviceCidr: "100.64.0.0/16" }, /serviceCidr is '100\.64\.0\.0\/16'\. Give a range/],
  [{ serviceCidr: "10.0.128.0/20" }, /overlaps the VPC's 10\.0\.0\.0\/16/],
  [{ admins: ["arn:aws:iam::123456789012:role/a"] }, /An admin is 'arn:.*fromRoleArn/],
  [{ proxy: { url: "proxy.example:3128" } }, /proxy\.url is 'proxy\.example:3128'\. Write it as http/],
  [{ proxy: { url: "http://me:s3cret@proxy.example" } }, /^(?!.*s3cret).*holds a password/],
  [{ proxy: { url: "http://proxy.example", noProxy: ["a,b"] } }, /'a,b'\. Give each/],
  [{ proxy: { url: "http://proxy.example", caBundle: "./ca.pem" } }, /holds no certificate/],
  [{ addons: { coredns: { version: "latest" } } }, /addons\.coredns\.version is 'latest'\. Give an exact/],
  [(stack: Stack) => ({ vpc: new ec2.Vpc(stack, "Vpc", { maxAzs: 1 }) }), /at least two zones/],
  [(stack: Stack) => ({ vpc: new ec2.Vpc(stack, "Vpc", { enableDnsHostnames: false }) }), /has DNS off/],
  [
    (stack: Stack) => ({ vpc: importedVpc(stack, { vpcCidrBlock: undefined }), proxy: { url: "http://p" } }),
    /Give vpcCidrBlock/,
  ],
])("refuses a cluster with %j", (props, message) => {
  expect(() => scenario(props)).toThrow(message);
});

it.each<[any, object, RegExp]>([
  [Nodes, { cluster: "demo" }, /cluster is 'demo'\. Give a Cluster/],
  [Nodes, { minNodes: 5, maxNodes: 3 }, /^Data\/It: maxNodes is 3\. That is less than minNodes, 5\. Raise it/],
  [Nodes, { minNodes: 2, desiredNodes: 1 }, /desiredNodes is 1\. That is less than minNodes/],
  [Nodes, { minNodes: -1 }, /minNodes is -1\. Give a whole number/],
  [Nodes, { maxNodes: 2.5 }, /maxNodes is 2\.5/],
  [Nodes, { instanceTypes: [] }, /instanceTypes is \[\]\. Give at least one/],
  [Nodes, { instanceTypes: types("large") }, /'large'\. Write it as EC2 does/],
  [Nodes, { instanceTypes: types("m6i.large", "m7g.large") }, /m6i\.large and m7g\.large need different images/],
  [Nodes, { labels: { "node-role.kubernetes.io/worker": "" } }, /kubelet would refuse to start/],
  [Nodes, { labels: { team: "a b" } }, /Label team is 'a b'/],
  [Nodes, { taints: ["gpu=true:NO_SCHEDULE"] }, /'gpu=true:NO_SCHEDULE'\. Write it as/],
  [Nodes, { type: "managed", labels: { gpu: "" } }, /Label gpu is ''\. In a managed group a label needs a value/],
  [Nodes, { type: "managed", taints: [`example.com/${"k".repeat(52)}:NoSchedule`] }, /the whole key has at most 63/],
  [Nodes, { disk: { throughput: 1000 } }, /disk\.throughput is 1000\. That takes at least 4000 IOPS/],
  [EbsStorage, { className: "gp3", iops: 100 }, /iops is 100\. A volume of type gp3 has 3000 to/],
  [Nodes, { ami: "ubuntu" }, /ami is 'ubuntu'\. Give an id/],
  [Nodes, { ami: { "eu-west-1": "ami-0123" } }, /Add an id for the stack's region, us-west-2/],
  [Nodes, { version: "1.37" }, /version is '1\.37'\. Give the cluster's 1\.36/],
  [Nodes, { serviceCidr: "10.100.0.0/16" }, /The cluster's is 172\.20\.0\.0\/16/],
  [Nodes, { type: "managed", spot: { onDemandPercent: 20 } }, /all spot or none/],
  [Nodes, { imageFamily: "bottlerocket", preBootstrap: "true" }, /preBootstrap would have no effect/],
  [Nodes, { maxNodes: 3, rollingUpdate: { minInService: 3 } }, /less than maxNodes, 3/],
  [Nodes, { preBootstrap: "echo\n".repeat(4000) }, /about \d+ bytes, and EC2 takes 16384/],
  [ServiceAccount, { name: "Checkout" }, /name is 'Checkout'\. Use lower-case/],
  [ServiceAccount, { name: "a", namespace: "a.b" }, /namespace is 'a\.b'/],
  [ServiceAccount, { name: "a", preset: "dns" }, /preset is 'dns'\. Choose one of .*external-dns/],
  [EfsStorage, {}, /className is undefined/],
  [EfsStorage, { className: "efs", directoryPerms: 0o700 }, /directoryPerms is 448\. Give octal digits as a string/],
  [EbsStorage, { className: "gp3", reclaimPolicy: "retain" }, /Choose one of Delete, Retain/],
  [Autoscaler, { flags: { "--expander": "priority" } }, /'--expander'\. Write its name without dashes/],
])("refuses %o with %j", (Construct, props, message) => {
  const { data, cluster } = scenario();
  expect(() => new Construct(data, "It", { cluster, ...props })).toThrow(message);
});

it.each<[any, object, object]>([
  [ServiceAccount, { name: "a" }, { name: "a" }],
  [EbsStorage, { className: "a" }, { className: "a" }],
  [EbsStorage, { className: "a", default: true }, { className: "b", default: true }],
  [Autoscaler, {}, { namespace: "other" }],
])("refuses a second %o where there can be one", (Construct, first, second) => {
  const { control, data, cluster } = scenario();
  new Construct(control, "First", { cluster, ...first });
  expect(() => new Construct(data, "Second", { cluster, ...second })).toThrow(/already gets .* from Control\/First/);
});

it("lets through values that only CloudFormation will know", () => {
  const { app, data, cluster } = scenario();
  const size = new CfnParameter(data, "Size", { type: "Number" }).valueAsNumber;
  const team = new CfnParameter(data, "Team").valueAsString;
  new Nodes(data, "Workers", {
    cluster,
    minNodes: size,
    maxNodes: size,
    labels: { team },
    preBootstrap: `echo ${team}`,
  });
  new ServiceAccount(data, "App", { cluster, name: team });
  const [{ LaunchTemplateData }] = synthesize(app).properties("Data", "AWS::EC2::LaunchTemplate");
  expect(flattened(LaunchTemplateData.UserData)).toMatch(/--node-labels=team=\?,.*echo \?/s);
  expect(() => new Nodes(data, "Other", { cluster, preBootstrap: `echo é ${team}` })).toThrow(/must be plain ASCII/);
});

it("states the default of every optional prop", () => {
  const folder = new URL("../../src/cdk/", import.meta.url);
  const sources = readdirSync(folder)
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(new URL(file, folder), "utf8"));
  const interfaces = sources.flatMap((source) => source.match(/^export interface .*?^}/gms) ?? []).join("\n");
  const optional = [...interfaces.matchAll(/((?:^ {2}(?:\/\*\*| \*).*\n)*) {2}readonly (\w+)\?/gm)];
  expect(optional.length).toBeGreaterThan(80);
  expect(optional.filter(([, comment]) => !comment!.includes("@default")).map((match) => match[2])).toEqual([]);
});
