import type { Statement } from "../../iam/policy.ts";
import { actions, allow, arns, type PresetScope } from "./scope.ts";

export function externalSecrets(scope: PresetScope): Statement[] {
  const { secrets = [], parameters = [] } = scope;
  return [
    ...(secrets.length > 0 ? readSecrets(scope, secrets) : []),
    ...(parameters.length > 0 ? readParameters(scope, parameters) : []),
  ];
}

function readSecrets(scope: PresetScope, names: readonly string[]): Statement[] {
  // An ARN ends in six random characters. With `-*`, the name `shop` would also match `shop-admin`.
  const resources = names.map((name) => `secret:${name}${name.endsWith("*") ? "" : "-??????"}`);
  return [
    // Neither takes a resource, and a batch gives only the secrets that the caller may get one by one.
    allow(actions("secretsmanager", "BatchGetSecretValue", "ListSecrets")),
    allow(
      actions("secretsmanager", "DescribeSecret", "GetResourcePolicy", "GetSecretValue", "ListSecretVersionIds"),
      arns(scope, "secretsmanager", ...resources),
    ),
    decryptThrough(scope, "secretsmanager"),
  ];
}

function readParameters(scope: PresetScope, names: readonly string[]): Statement[] {
  const arnsOf = (some: readonly string[]): string[] =>
    arns(scope, "ssm", ...new Set(some.map((name) => `parameter/${name.replace(/^\//, "")}`)));
  // The right to a path gives all that lies under it, so only a name that ends in a wildcard gets it.
  const paths = names.filter((name) => name.endsWith("*")).flatMap((name) => [name, name.replace(/(?<=.)\/\*$/, "")]);
  return [
    allow("ssm:DescribeParameters"),
    allow(actions("ssm", "GetParameter", "GetParameters", "ListTagsForResource"), arnsOf(names)),
    ...(paths.length > 0 ? [allow("ssm:GetParametersByPath", arnsOf(paths))] : []),
    decryptThrough(scope, "ssm"),
  ];
}

function decryptThrough(scope: PresetScope, service: string): Statement {
  return allow("kms:Decrypt", arns(scope, "kms", "key/*"), {
    StringEquals: { "kms:ViaService": `${service}.${scope.region}.amazonaws.com` },
  });
}
