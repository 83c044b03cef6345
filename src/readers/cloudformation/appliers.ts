import { type Applier, type Fact, unknown } from "../../facts/index.ts";
import { isRecord, recordOf } from "../json.ts";
import { LEGACY_CLUSTER } from "./attributes.ts";
import { CHART } from "./charts.ts";
import type { Scope } from "./clusters.ts";
import { MANIFESTS } from "./manifests.ts";
import type { Item, Model } from "./model.ts";
import { PATCH } from "./patches.ts";
import { FROM_OUTSIDE, field, sureText, text, texts } from "./values.ts";

const ELSEWHERE = unknown("The function that applies Kubernetes objects is not among the files.");

/** The functions that serve a cluster's manifests, charts and patches. */
export function appliersIn(scope: Scope): Applier[] {
  const byToken = new Map<unknown, Item[]>();
  for (const item of scope.members(...MANIFESTS, CHART, PATCH)) {
    const token = item.properties.ServiceToken;
    byToken.set(token, [...(byToken.get(token) ?? []), item]);
  }
  return [...byToken.values()].flatMap(([first, ...rest]) => (first ? applierOf(scope.model, first, rest) : []));
}

function applierOf(model: Model, first: Item, rest: readonly Item[]): Applier {
  const [entry, handler] = functionsOf(model, first);
  const { location } = (handler ?? first).resource;
  const role = applierRoleOf(model, first);
  const applier = {
    ...model.thing(handler ?? first),
    name: location.construct ?? location.address ?? "",
    role,
    isCreator: model.ofType(LEGACY_CLUSTER).some(({ properties }) => properties.AssumeRoleArn === role),
  };
  if (!handler) return { ...applier, inVpc: ELSEWHERE, services: [], repositories: [] };
  const { VpcConfig: network, Environment } = handler.properties;
  const variables = Object.keys(recordOf(field(Environment, "Variables")));
  // The CDK's framework calls the handler and answers CloudFormation, from a network of its own.
  const isBeside = JSON.stringify(entry?.properties.VpcConfig) === JSON.stringify(network);
  return {
    ...applier,
    inVpc: network === undefined ? false : isRecord(network) || FROM_OUTSIDE,
    subnets: texts(field(network, "SubnetIds")),
    securityGroups: texts(field(network, "SecurityGroupIds")),
    publicIps: false,
    hasProxy: variables.some((name) => /^https_proxy$/i.test(name)),
    services: [
      "eks",
      ...(first.properties.RoleArn === undefined ? [] : ["sts"]),
      ...(isBeside && entry !== handler ? ["lambda"] : []),
      ...(isBeside ? ["s3"] : []),
    ],
    repositories: [first, ...rest].flatMap(({ properties }) => {
      const repository = sureText(properties.Repository);
      return typeof repository === "string" ? repository : [];
    }),
  };
}

/** Who the cluster sees. The older module's function assumes a role that each resource names. */
export function applierRoleOf(model: Model, item: Item): Fact<string> {
  const [, handler] = functionsOf(model, item);
  return text(item.properties.RoleArn ?? handler?.properties.Role) ?? ELSEWHERE;
}

/** The function that CloudFormation calls, and the one that does the work. They may be one. */
function functionsOf(model: Model, { properties }: Item): [Item | undefined, Item | undefined] {
  const find = (arn: unknown): Item | undefined =>
    model.ofType("AWS::Lambda::Function").find((each) => each.attribute("Arn") === arn);
  const entry = find(properties.ServiceToken);
  const inner = field(entry?.properties.Environment, "Variables", "USER_ON_EVENT_FUNCTION_ARN");
  return [entry, inner === undefined ? entry : find(inner)];
}
