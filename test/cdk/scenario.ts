import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { App, CfnWaitConditionHandle, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { Cluster } from "../../src/cdk/index.ts";
import { runChecks } from "../../src/checks/index.ts";
import { readCloudFormation } from "../../src/readers/cloudformation/index.ts";
import { STOCK_CONTEXT } from "../support/cdk-examples.ts";
import { folderWith } from "../support/cli.ts";

export const ENV = { account: "123456789012", region: "us-west-2" };
export const ADMIN = "arn:aws:iam::123456789012:role/teams/admin";

export function newApp(context = {}) {
  const zones = {
    "availability-zones:account=123456789012:region=us-west-2": ["us-west-2a", "us-west-2b", "us-west-2c"],
  };
  return new App({
    outdir: folderWith(),
    context: {
      ...STOCK_CONTEXT,
      ...zones,
      "@aws-cdk/core:defaultCrossStackReferences": "strong",
      "aws:cdk:enable-asset-metadata": true,
      ...context,
    },
  });
}

/** A cluster in the stack Control, and an empty stack Data. `props` may be a function of the stack. */
export function scenario(props: any = {}, context = {}) {
  const app = newApp(context);
  const control = new Stack(app, "Control", { env: ENV });
  const data = new Stack(app, "Data", { env: ENV });
  // A stack may not be empty.
  new CfnWaitConditionHandle(data, "Placeholder");
  const admins = [iam.Role.fromRoleArn(control, "Admin", ADMIN)];
  const given = typeof props === "function" ? props(control) : props;
  const cluster = new Cluster(control, "Cluster", { clusterName: "demo", version: "1.36", admins, ...given });
  return { app, control, data, cluster };
}

export function importedVpc(scope: Stack, overrides = {}) {
  return ec2.Vpc.fromVpcAttributes(scope, "Vpc", {
    privateSubnetRouteTableIds: ["rtb-0123456789abcdef1", "rtb-0123456789abcdef2"],
    vpcId: "vpc-0123456789abcdef0",
    vpcCidrBlock: "10.20.0.0/16",
    availabilityZones: ["us-west-2a", "us-west-2b"],
    privateSubnetIds: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"],
    ...overrides,
  });
}

export const types = (...names: string[]) => names.map((name) => new ec2.InstanceType(name));

export function factsIn(folder: string) {
  const files = readdirSync(folder).filter((file) => /^manifest\.json$|\.template\.json$/.test(file));
  return readCloudFormation(
    files.map((name) => join(folder, name)).map((file) => ({ file, text: readFileSync(file, "utf8") })),
  );
}

export function synthesize(app: App) {
  const assembly = app.synth();
  const template = (stack: string) => assembly.getStackByName(stack).template;
  const resources = (stack: string, type: string): any[] =>
    Object.entries<any>(template(stack).Resources ?? {})
      .filter(([, resource]) => resource.Type === type)
      .map(([id, resource]) => ({ id, ...resource }));
  const facts = () => factsIn(assembly.directory);
  return {
    folder: assembly.directory,
    template,
    resources,
    properties: (stack: string, type: string) => resources(stack, type).map((resource) => resource.Properties),
    waitsFor: (stack: string) =>
      assembly
        .getStackByName(stack)
        .dependencies.map(({ id }) => id)
        .filter((id) => !id.endsWith(".assets")),
    facts: () => facts()[0] as any,
    findings: () => runChecks(facts()).findings.map(({ rule, message }) => `${rule}: ${message}`),
    warnings: () =>
      app.node
        .findAll()
        .flatMap(({ node }) => node.metadata)
        .flatMap(({ type, data }) =>
          type === "aws:cdk:warning" ? (/\[ack: hawser:(.*)\]/.exec(data)?.[1] ?? []) : [],
        ),
  };
}

/** A string that CloudFormation would join, with `?` for each part that it would fill in. */
export function flattened(value: any): string {
  if (typeof value === "string") return value;
  if (value["Fn::Base64"]) return flattened(value["Fn::Base64"]);
  return value["Fn::Join"]?.[1].map(flattened).join(value["Fn::Join"][0]) ?? "?";
}

export function statesIn(result: ReturnType<typeof synthesize>, stack: string) {
  return result.properties(stack, "Custom::HawserObjects").map(({ State }) => JSON.parse(flattened(State)));
}

export const layerIn = (stack: Stack) =>
  lambda.LayerVersion.fromLayerVersionArn(stack, "Kubectl", "arn:aws:lambda:us-west-2:123456789012:layer:kubectl:1");
