import type { Statement } from "../../iam/policy.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { actions, allow, arns, type PresetScope } from "../presets/scope.ts";
import { type ArnOf, type Call, type CallScope, may } from "./calls.ts";
import { type ControllerWithPreset, section } from "./controller.ts";
import type { InstallScope } from "./installation.ts";
import type { UpstreamChart } from "./upstream-chart.ts";
import { releaseOf } from "./upstream-chart.ts";

const NAME = "external-secrets";

const IMAGE = "ghcr.io/external-secrets/external-secrets";

const CHART: UpstreamChart = {
  name: NAME,
  repository: "https://charts.external-secrets.io",
  versions: [
    [36, "2.9.0"],
    [35, "2.8.0"],
    [34, "2.6.0"],
    [33, "0.19.2"],
    [32, "0.16.2"],
  ],
  images: { image: IMAGE, "webhook.image": IMAGE, "certController.image": IMAGE },
  nodeSelector: "global.nodeSelector",
  variables: { key: "extraEnv", as: "list" },
  onHostNetwork: { webhook: { hostNetwork: true, port: 10261 } },
  onFargate: { webhook: { port: 10261 } },
};

export const externalSecrets: ControllerWithPreset<"external-secrets"> = {
  name: NAME,
  workload: { name: NAME, namespace: NAME, program: /^external-secrets$/, helpers: /-(webhook|cert-controller)$/ },
  layout: { chart: NAME, variables: ["extraEnv"], webhookPort: (values) => section(values, "webhook").port ?? 10250 },
  services: ["secretsmanager", "ssm"],
  calls,
  // Only a store says so.
  needsAws: () => false,
  preset: {
    statements,
    demand: {
      keys: ["secrets", "parameters"],
      cure: 'List names of Secrets Manager in `secrets`, and of Parameter Store in `parameters`. "*" stands for all.',
    },
  },
  install: {
    key: "externalSecrets",
    upstream: CHART,
    source: (scope) => releaseOf(CHART, scope, {}),
    followUp: (scope) => ({
      name: "stores",
      objects: [
        ...(scope.settings.secrets ? [store(scope, "aws-secrets-manager", "SecretsManager")] : []),
        ...(scope.settings.parameters ? [store(scope, "aws-parameter-store", "ParameterStore")] : []),
      ],
    }),
    finalizers: /\.external-?secrets\.io\//,
  },
};

/** With no `auth` it uses the pod's role, which works for IRSA and Pod Identity alike. */
function store({ region, settings: { namespaces } }: InstallScope, name: string, service: string): KubeObject {
  const spec = { provider: { aws: { service, region } }, ...(namespaces && { conditions: [{ namespaces }] }) };
  return { apiVersion: "external-secrets.io/v1", kind: "ClusterSecretStore", metadata: { name }, spec };
}

function calls(arn: ArnOf, { region }: CallScope): Call[] {
  return [
    ...may(
      "secretsmanager",
      "GetSecretValue DescribeSecret GetResourcePolicy ListSecretVersionIds",
      arn("secretsmanager", "secret:"),
    ),
    ...may("secretsmanager", "ListSecrets BatchGetSecretValue"),
    ...may("ssm", "GetParameter GetParameters GetParametersByPath", arn("ssm", "parameter/")),
    ...may("kms", "Decrypt", arn("kms", "key/"), { "kms:ViaService": `secretsmanager.${region}.amazonaws.com` }),
  ];
}

function statements(scope: PresetScope): Statement[] {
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
