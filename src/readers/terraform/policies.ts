import { type Fact, isKnown, isPending, known, pending, Unknown, unknown } from "../../facts/index.ts";
import { readPolicy } from "../../iam/parse.ts";
import { type Condition, type PolicyDocument, type Principal, policyOf, type Statement } from "../../iam/policy.ts";
import { textsOf } from "../json.ts";
import { expressionsIn } from "./expressions.ts";
import { iamArn, idOf, issuerOf } from "./identities.ts";
import { CLUSTER } from "./links.ts";
import type { Module, Path, Resource } from "./resource.ts";
import type { Stack } from "./stack.ts";
import { type Source, trace, traceExpressions } from "./trace.ts";

const DOCUMENT = "data.aws_iam_policy_document";

/** The policy in an attribute. If its JSON is not known yet, it is rebuilt from the data source that writes it. */
export function policyAt(stack: Stack, resource: Resource, path: Path): Fact<PolicyDocument> {
  const json = resource.text(...path);
  if (typeof json === "string") return parsed(resource, json);
  const { sources, hasLocal } = trace(stack, resource, path);
  const unread = sources.filter(({ resource: source, attribute }) => source.get(...attribute) instanceof Unknown);
  const [only] = unread;
  if (!only || hasLocal || unread.some((source) => source.resource !== only.resource)) return json;
  return only.resource.type === DOCUMENT ? documentOf(stack, only.resource) : json;
}

function parsed(owner: Resource, json: string): Fact<PolicyDocument> {
  const policy = readPolicy(owner.address, json);
  return "document" in policy
    ? policy.document
    : unknown(`A policy of ${owner.address} is malformed: ${policy.unreadable}.`);
}

export function documentOf(stack: Stack, source: Resource): Fact<PolicyDocument> {
  const json = source.text("json");
  if (typeof json === "string") return parsed(source, json);
  const blocks = source.texts("statement");
  const [under, over] = [
    merged(stack, source, "source_policy_documents"),
    merged(stack, source, "override_policy_documents"),
  ];
  if (!isKnown(blocks) || !isKnown(under) || !isKnown(over)) return json;
  const statements = [...under, ...source.blocks("statement").map((path) => statementOf(stack, source, path)), ...over];
  return policyOf(
    statements.filter(({ Sid }, index) => !Sid || statements.findLastIndex((each) => each.Sid === Sid) === index),
  );
}

function merged(stack: Stack, source: Resource, attribute: string): Fact<Statement[]> {
  const texts = source.texts(attribute);
  const found = trace(stack, source, [attribute]);
  if (!isKnown(texts) && (found.hasLocal || found.sources.some(({ resource }) => resource.type !== DOCUMENT)))
    return texts;
  const documents = isKnown(texts)
    ? texts.map((json) => parsed(source, json))
    : [
        ...found.sources.map(({ resource }) => documentOf(stack, resource)),
        ...textsOf(found.constants.flat()).map((json) => parsed(source, json)),
      ];
  return documents.every(isKnown) ? documents.flatMap((document) => document.Statement) : undefined;
}

function statementOf(stack: Stack, source: Resource, at: Path): Statement {
  const list = (name: string): string[] | undefined => {
    const values = textsAt(source, [...at, name]);
    return values.length > 0 ? values : undefined;
  };
  const elements = {
    Sid: known(source.text(...at, "sid")),
    Action: list("actions"),
    NotAction: list("not_actions"),
    Resource: list("resources"),
    NotResource: list("not_resources"),
    Principal: principalOf(stack, source, [...at, "principals"]),
    NotPrincipal: principalOf(stack, source, [...at, "not_principals"]),
    Condition: conditionOf(stack, source, [...at, "condition"]),
  };
  const given = Object.entries(elements).filter(([, value]) => value !== undefined);
  return { Effect: source.text(...at, "effect") === "Deny" ? "Deny" : "Allow", ...Object.fromEntries(given) };
}

/** A list, with a mark for each unknown. The data source writes `&{` for IAM's `${`. */
function textsAt(source: Resource, path: Path): string[] {
  return [source.get(...path) ?? []].flat().map((value, index) => {
    return value instanceof Unknown
      ? pending([source.address, ...path, index].join("."))
      : String(value).replaceAll("&{", "${");
  });
}

function principalOf(stack: Stack, source: Resource, at: Path): Principal | undefined {
  if (source.get(...at) instanceof Unknown)
    return { AWS: pending("principal"), Service: pending("principal"), Federated: pending("principal") };
  const principal = new Map<string, string[]>();
  for (const path of source.blocks(...at)) {
    const type = known(source.text(...path, "type")) ?? "AWS";
    if (type === "*") return "*";
    const identifiers = identifiersOf(stack, source, [...path, "identifiers"], type);
    principal.set(type, [...(principal.get(type) ?? []), ...identifiers]);
  }
  return principal.size > 0 ? Object.fromEntries(principal) : undefined;
}

function identifiersOf(stack: Stack, source: Resource, path: Path, type: string): string[] {
  const texts = textsAt(source, path);
  if (isKnown(source.texts(...path))) return texts;
  const cluster = type === "Federated" ? clusterBehind(stack, source, path) : undefined;
  const found = trace(stack, source, path);
  const roles = found.sources
    .filter(({ resource }) => resource.type === "aws_iam_role")
    .map(({ resource }) => idOf(stack, resource));
  const resolved = cluster ? [iamArn(stack, `oidc-provider/${issuerOf(cluster)}`)] : roles;
  const open = texts.filter(isPending);
  const isWhole = resolved.length >= open.length && (cluster !== undefined || !found.hasLocal);
  return [...texts.filter((text) => !isWhole || !isPending(text)), ...resolved];
}

function conditionOf(stack: Stack, source: Resource, at: Path): Condition | undefined {
  if (source.get(...at) instanceof Unknown) return { [pending("operator")]: { [pending("key")]: pending("value") } };
  const condition = new Map<string, Map<string, string[]>>();
  for (const path of source.blocks(...at)) {
    const values = textsAt(source, [...path, "values"]);
    const operator = known(source.text(...path, "test")) ?? pending("operator");
    const key = known(source.text(...path, "variable")) ?? unknownKey(stack, source, path, values);
    const keys = condition.get(operator) ?? new Map<string, string[]>();
    condition.set(operator, keys.set(key, [...(keys.get(key) ?? []), ...values]));
  }
  if (condition.size === 0) return undefined;
  return Object.fromEntries([...condition].map(([operator, keys]) => [operator, Object.fromEntries(keys)]));
}

/** A key that is built from the issuer is told by its values. Beside a subject, one that names STS is the audience. */
function unknownKey(stack: Stack, source: Resource, at: Path, values: readonly string[]): string {
  const cluster = clusterBehind(stack, source, [...at, "variable"]);
  const isSubject = values.some((value) => value.startsWith("system:serviceaccount"));
  const isAudience = values.some((value) => /^sts\b|amazonaws/.test(value));
  if (!isSubject && !isAudience) return pending([source.address, ...at].join("."));
  return `${cluster ? issuerOf(cluster) : pending(`issuer of ${source.address}`)}:${isSubject ? "sub" : "aud"}`;
}

/** The new cluster whose issuer an unknown value is built from. */
export function clusterBehind(stack: Stack, resource: Resource, path: Path): Resource | undefined {
  const planned = stack.all(CLUSTER.type).filter((cluster) => cluster.isPlanned);
  if (planned.length < 2) return planned[0];
  const clustersIn = (sources: readonly Source[]): Resource[] =>
    sources.flatMap(({ resource: source }) => {
      if (source.type === "aws_iam_openid_connect_provider") return clustersIn(trace(stack, source, ["url"]).sources);
      return source.type === CLUSTER.type ? [source] : [];
    });
  // A dynamic block has no references, so the arguments of its module are the next best thing.
  const ofCall = ({ parent, call }: Module): Source[] =>
    parent ? traceExpressions(stack, parent, expressionsIn(call.expressions)).sources : [];
  const searches = [trace(stack, resource, path).sources, trace(stack, resource, []).sources, ofCall(resource.module)];
  const found = new Set(searches.map(clustersIn).find((clusters) => clusters.length > 0));
  return found.size === 1 ? [...found][0] : undefined;
}
