// `hawser check` on what aws-cdk-lib's own EKS constructs synthesize.
import { join } from "node:path";
import { Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as legacy from "aws-cdk-lib/aws-eks";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import { expect, it } from "vitest";
import { hawser } from "../support/cli.ts";
import { layerIn, newApp, synthesize } from "./scenario.ts";

const upstreamApp = () => newApp({ "@aws-cdk/core:validateAgainstDefaultRules": false });

it("reports the unmapped node role of addAutoScalingGroupCapacity", async () => {
  const app = upstreamApp();
  const cluster = new eks.Cluster(new Stack(app, "Upstream"), "Cluster", {
    version: eks.KubernetesVersion.V1_34,
    defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
  });
  cluster.addAutoScalingGroupCapacity("frontend-nodes", {
    instanceType: new ec2.InstanceType("t2.medium"),
    minCapacity: 3,
    vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC },
  });
  const { folder } = synthesize(app);
  for (const input of [folder, join(folder, "Upstream.template.json")]) {
    const { stdout, exitCode } = await hawser(["check", input, "--format", "json"]);
    const errors = JSON.parse(stdout).findings.filter(({ severity }) => severity === "error");
    expect(exitCode).toBe(1);
    expect(errors.map(({ rule }) => rule).sort()).toEqual(["node-role-unmapped", "version-skew"]);
    expect(errors[0].location).toMatchObject({
      file: expect.stringMatching(/Upstream\.template\.json$/),
      address: expect.stringMatching(/^ClusterfrontendnodesASG/),
    });
  }
});

it("finds nothing wrong with a managed group and a service account", () => {
  const app = upstreamApp();
  const stack = new Stack(app, "Upstream");
  const cluster = new eks.Cluster(stack, "Cluster", {
    version: eks.KubernetesVersion.V1_36,
    defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
    kubectlProviderOptions: { kubectlLayer: layerIn(stack) },
  });
  cluster.addServiceAccount("App", { name: "app" });
  const result = synthesize(app);
  const { serviceAccounts, roles, cluster: facts } = result.facts();
  const role = roles.items.find(({ id }) => id === serviceAccounts.items[0].role);
  expect(role.trust.Statement[0].Condition.StringEquals[`${facts.issuer}:sub`]).toBe(
    "system:serviceaccount:default:app",
  );
  expect(result.findings()).toEqual([]);
});

// With no mastersRole, only the role that the module creates the cluster with is an administrator.
it.each([
  [true, ["no-admin-access"]],
  [false, ["node-role-unmapped", "no-admin-access"]],
])("reads aws-auth in the older module, with mapRole %s", (mapRole, rules) => {
  const app = upstreamApp();
  const stack = new Stack(app, "Upstream");
  const cluster = new legacy.Cluster(stack, "Cluster", {
    version: legacy.KubernetesVersion.V1_32,
    kubectlLayer: layerIn(stack),
    defaultCapacity: 0,
  });
  cluster.addAutoScalingGroupCapacity("Workers", { instanceType: new ec2.InstanceType("m6i.large"), mapRole });
  expect(
    synthesize(app)
      .findings()
      .map((line) => line.split(":")[0]),
  ).toEqual(rules);
});
