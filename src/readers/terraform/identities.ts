import { type Id, known, pending, settled } from "../../facts/index.ts";
import { parseArn, principalOfCaller } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";
import { at, recordOf, textOf } from "../json.ts";
import { expressionsIn } from "./expressions.ts";
import type { Resource } from "./resource.ts";
import { once, type Stack } from "./stack.ts";
import { traceExpressions } from "./trace.ts";

export const accountOf = once((stack): string | undefined => {
  const accounts = stack.all("data.aws_caller_identity").map((caller) => settled(caller.text("account_id")));
  const ofArns = stack
    .all("aws_eks_cluster", "aws_iam_role")
    .map((each) => parseArn(settled(each.text("arn")))?.account);
  const distinct = new Set([...accounts, ...ofArns].filter(Boolean));
  return distinct.size === 1 ? [...distinct][0] : undefined;
});

/** The principal behind the provider's credentials, if the plan read just one. */
export const applierOf = once((stack): string | undefined => {
  const callers = new Set(stack.all("data.aws_caller_identity").flatMap((caller) => known(caller.text("arn")) ?? []));
  const [caller] = callers;
  return caller && callers.size === 1 ? principalOfCaller(caller) : undefined;
});

export function regionOf(stack: Stack, resource?: Resource): string | undefined {
  const own = settled(resource?.text("region")) ?? parseArn(settled(resource?.text("arn")))?.region;
  if (own) return own;
  const providers = recordOf(at(stack.document, "configuration", "provider_config"));
  const provider = providers[textOf(resource?.config?.provider_config_key) ?? "aws"];
  const { constants, sources, hasLocal } = traceExpressions(
    stack,
    stack.root,
    expressionsIn(at(provider, "expressions", "region")),
  );
  const given = sources.length === 0 && !hasLocal && constants.length === 1 ? textOf(constants[0]) : undefined;
  return given ?? soleRegion(stack);
}

/** Where a local hides the provider's region, what the provider has read tells it. */
const soleRegion = once((stack): string | undefined => {
  const valuesOf = (attribute: string, ...types: string[]): string[] =>
    stack.all(...types).flatMap((each) => settled(each.text(attribute)) ?? []);
  const inArns = valuesOf("arn", "data.aws_ssm_parameter", "data.aws_ami", "data.aws_vpc", "data.aws_subnet");
  const named = [
    ...valuesOf("id", "data.aws_region", "data.aws_availability_zones"),
    ...valuesOf("region", "aws_eks_cluster"),
    ...inArns.flatMap((arn) => parseArn(arn)?.region || []),
  ];
  // The zones come last, since a zone of another region is a fault that is judged by the region.
  const zones = valuesOf("availability_zone", "aws_subnet").flatMap((zone) => /^(.+\d)[a-z]$/.exec(zone)?.[1] ?? []);
  const regions = new Set(named.length > 0 ? named : zones);
  return regions.size === 1 ? [...regions][0] : undefined;
});

const partitionName = once((stack): string => {
  const region = regionOf(stack, stack.all("aws_eks_cluster")[0]);
  return region ? partitionOf(region).name : pending("partition");
});

export function iamArn(stack: Stack, resource: string): string {
  return `arn:${partitionName(stack)}:iam::${accountOf(stack) ?? pending("account")}:${resource}`;
}

/** An attribute's value, or the mark that stands for it. */
export function attributeOf(resource: Resource, ...path: Array<string | number>): string {
  return known(resource.text(...path)) ?? pending(`${resource.address}.${path.at(-1)}`);
}

/** Ends the mark of an issuer that the source gives another host, such as the dual-stack one, which no token names. */
export const MOVED_ISSUER = "moved-issuer";

export function issuerOf(cluster: Resource): string {
  return attributeOf(cluster, "identity", 0, "oidc", 0, "issuer").replace("https://", "");
}

export function clusterGroupOf(cluster: Resource): Id {
  return attributeOf(cluster, "vpc_config", 0, "cluster_security_group_id");
}

const IAM_KINDS: Readonly<Record<string, string>> = {
  aws_iam_role: "role",
  aws_iam_user: "user",
  aws_iam_policy: "policy",
  aws_iam_instance_profile: "instance-profile",
};

/** The id by which facts know a resource. An ARN that does not exist yet keeps the parts of it that are known. */
export function idOf(stack: Stack, resource: Resource): Id {
  const type = resource.type.replace("data.", "");
  const arn = known(resource.text("arn"));
  const kind = IAM_KINDS[type];
  if (kind) {
    const name = known(resource.text("name")) ?? pending(resource.address);
    return arn ?? iamArn(stack, `${kind}${known(resource.text("path")) ?? "/"}${name}`);
  }
  if (type === "aws_kms_key") {
    const home = `${regionOf(stack, resource) ?? pending("region")}:${accountOf(stack) ?? pending("account")}`;
    return arn ?? `arn:${partitionName(stack)}:kms:${home}:key/${pending(resource.address)}`;
  }
  return known(resource.text("id")) ?? pending(resource.address);
}
