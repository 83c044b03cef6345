// Small apps of aws-cdk-lib's own constructs, as its manual and the controllers' would have them written.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { App, CustomResource, Stack } from "aws-cdk-lib";
import * as legacy from "aws-cdk-lib/aws-eks";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { runChecks } from "../../../src/checks/index.ts";
import { readCloudFormation } from "../../../src/readers/cloudformation/index.ts";
import { STOCK_CONTEXT } from "../../support/cdk-examples.ts";
import { folderWith } from "../../support/cli.ts";

export const ENV = { account: "123456789012", region: "eu-west-1" };

function newStack() {
  const context = {
    ...STOCK_CONTEXT,
    "@aws-cdk/core:validateAgainstDefaultRules": false,
    "aws:cdk:enable-asset-metadata": true,
    "aws:cdk:enable-path-metadata": true,
    "aws:cdk:disable-asset-staging": true,
    "availability-zones:account=123456789012:region=eu-west-1": ["eu-west-1a", "eu-west-1b"],
  };
  const app = new App({ outdir: folderWith(), context, treeMetadata: false, stackTraces: false });
  return new Stack(app, "Main", { env: ENV });
}

// Real layers are large, and the CDK hashes them for every app.
const layer = (stack: Stack, name: string) =>
  lambda.LayerVersion.fromLayerVersionArn(stack, name, `arn:aws:lambda:eu-west-1:123456789012:layer:${name}:1`);
const layers = (stack: Stack) => ({ kubectlLayer: layer(stack, "kubectl"), awscliLayer: layer(stack, "cli") });
const admin = (stack: Stack) => new iam.Role(stack, "Admin", { assumedBy: new iam.AccountRootPrincipal() });

export const autoMode = (stack: Stack, props: any = {}, Kind: any = eks.Cluster): eks.Cluster =>
  new Kind(stack, "Cluster", {
    version: eks.KubernetesVersion.V1_34,
    mastersRole: admin(stack),
    ...props,
    kubectlProviderOptions: { ...layers(stack), ...props.kubectlProviderOptions },
  });

export const withNodes = (stack: Stack, props: any = {}) =>
  autoMode(stack, { defaultCapacityType: eks.DefaultCapacityType.NODEGROUP, ...props });

export const older = (stack: Stack, props: any = {}, Kind: any = legacy.Cluster): any =>
  new Kind(stack, "Cluster", {
    version: legacy.KubernetesVersion.V1_34,
    mastersRole: admin(stack),
    ...layers(stack),
    ...props,
  });

export const addon = (cluster: any, addonName: string, props = {}) =>
  new eks.CfnAddon(cluster.stack, addonName, {
    clusterName: cluster.clusterName,
    addonName,
    resolveConflicts: "OVERWRITE",
    ...props,
  });

export const nodeRole = (stack: Stack, ...policies: string[]) =>
  new iam.Role(stack, "NodeRole", {
    assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com"),
    managedPolicies: policies.map((name) => iam.ManagedPolicy.fromAwsManagedPolicyName(name)),
  });

export const object = (apiVersion: string, kind: string, name: string, fields: any = {}) => ({
  apiVersion,
  kind,
  ...fields,
  metadata: { name, ...fields.metadata },
});

export const after = <T extends { node: any }>(later: T, ...earlier: any[]): T => {
  later.node.addDependency(...earlier.filter(Boolean));
  return later;
};

export const lookup = (stack: Stack, resourceType: string) =>
  new CustomResource(stack, "Lookup", {
    resourceType,
    serviceToken: "arn:aws:lambda:eu-west-1:123456789012:function:f",
  });

export function reportOn(build: (stack: Stack) => unknown) {
  const stack = newStack();
  build(stack);
  const { directory } = (stack.node.root as App).synth();
  const files = readdirSync(directory)
    .filter((name) => /^manifest\.json$|\.template\.json$/.test(name))
    .map((name) => join(directory, name));
  return {
    ...runChecks(readCloudFormation(files.map((file) => ({ file, text: readFileSync(file, "utf8") })))),
    directory,
  };
}
