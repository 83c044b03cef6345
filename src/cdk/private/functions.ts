import { createRequire } from "node:module";
import { dirname } from "node:path";
import { CustomResource, Duration, RemovalPolicy } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";

const FUNCTION_TIMEOUT = Duration.minutes(10);

export interface FunctionSettings extends Partial<lambda.FunctionProps> {
  /** As the bundle exports it. */
  readonly handler: "handler" | "account" | "nodes";
  readonly role: iam.IRole;
}

/** One of the bundle's functions, with its log group. */
export function bundledFunction(scope: Construct, { handler, role, ...settings }: FunctionSettings): lambda.Function {
  return new lambda.Function(scope, "Function", {
    runtime: lambda.Runtime.NODEJS_24_X,
    code: lambda.Code.fromAsset(dirname(createRequire(import.meta.url).resolve("#cdk-handler"))),
    handler: `index.${handler}`,
    memorySize: 256,
    timeout: FUNCTION_TIMEOUT,
    // By its ARN, so that the function adds no policy or dependency of its own.
    role: iam.Role.fromRoleArn(scope, "FunctionRole", role.roleArn, { mutable: false }),
    logGroup: new LogGroup(scope, "Logs", { retention: RetentionDays.ONE_MONTH, removalPolicy: RemovalPolicy.DESTROY }),
    ...settings,
  });
}

export function functionRole(scope: Construct): iam.Role {
  return new iam.Role(scope, "Role", { assumedBy: new iam.ServicePrincipal("lambda.amazonaws.com") });
}

export function servedResource(
  scope: Construct,
  id: string,
  {
    server,
    type,
    properties,
  }: { readonly server: lambda.Function; readonly type: string; readonly properties: object },
): CustomResource {
  return new CustomResource(scope, id, {
    resourceType: type,
    serviceToken: server.functionArn,
    // Without it, a function that cannot answer holds the stack for an hour.
    serviceTimeout: FUNCTION_TIMEOUT.plus(Duration.minutes(2)),
    properties,
  });
}
