import {
  type Fact,
  type Id,
  isKnown,
  isPending,
  type Key,
  type KeyUse,
  known,
  mapFact,
  type OidcProvider,
  type Policy,
  type Role,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import type { PolicyDocument } from "../../iam/policy.ts";
import { Attachments } from "./attachments.ts";
import { attributeOf, iamArn, idOf, issuerOf, MOVED_ISSUER } from "./identities.ts";
import { findById, idsIn, KEY, link, links, POLICY, ROLE } from "./links.ts";
import { clusterBehind, policyAt } from "./policies.ts";
import type { Path, Resource } from "./resource.ts";
import { once, type Stack } from "./stack.ts";
import { trace } from "./trace.ts";

export const readRoles = once((stack): Role[] => {
  const attached = new Attachments<Policy>(stack, (policy) => policy.name)
    .collect("aws_iam_role_policy_attachment", "role", ROLE, (each) => attachedPolicies(stack, each))
    .collect("aws_iam_role_policy", "role", ROLE, (each) => inlinePolicy(stack, each, []));
  for (const attachment of stack.all("aws_iam_policy_attachment")) {
    const roles = links(stack, attachment, ["roles"], ROLE);
    for (const role of isKnown(roles) ? roles : [roles]) {
      const found = findById(stack, ROLE, role);
      attached.add(attachment, found ? idOf(stack, found) : role, attachedPolicies(stack, attachment));
    }
  }
  return stack.all("data.aws_iam_role", "aws_iam_role").map((role) => {
    const id = idOf(stack, role);
    const boundary = link(stack, role, ["permissions_boundary"], POLICY);
    return {
      id,
      ...role.origin,
      trust: policyAt(stack, role, ["assume_role_policy"]),
      policies: attached.listFor(id, role, ownPolicies(stack, role)),
      boundary: boundary === null ? null : managedPolicy(stack, boundary),
    };
  });
});

function ownPolicies(stack: Stack, role: Resource): Fact<Policy[]> {
  const inline = role.configured("inline_policy");
  const arns =
    role.configured("managed_policy_arns") === undefined ? [] : links(stack, role, ["managed_policy_arns"], POLICY);
  if (inline instanceof Unknown) return inline;
  // A set with one unknown ARN is unknown as a whole, which hides any of AWS's policies that are written out beside it.
  const hidden =
    role.configured("managed_policy_arns") instanceof Unknown
      ? [managedPolicy(stack, role.text("managed_policy_arns"))]
      : [];
  const blocks = role.blocks("inline_policy").filter((path) => role.get(...path, "policy"));
  return mapFact(arns, (list) => [
    ...list.map((arn) => managedPolicy(stack, arn)),
    ...hidden,
    ...blocks.map((path) => inlinePolicy(stack, role, path)),
  ]);
}

/** One instance of an attachment's `for_each` cannot be matched to its policy, but together they attach them all. */
function attachedPolicies(stack: Stack, attachment: Resource): Policy[] {
  const arn = link(stack, attachment, ["policy_arn"], POLICY) ?? undefined;
  if (isKnown(arn) || attachment.key === undefined) return [managedPolicy(stack, arn)];
  const found = trace(stack, attachment, ["policy_arn"]);
  const arns = new Set(idsIn(stack, found.sources, POLICY));
  const siblings = attachment.module.blocks.get(attachment.block) ?? [];
  const owners = new Set(siblings.map((each) => known(link(stack, each, ["role"], ROLE))));
  const isShared = owners.size === 1 && arns.size > 0 && !found.hasLocal;
  return isShared ? [...arns].map((each) => managedPolicy(stack, each)) : [managedPolicy(stack, arn)];
}

function managedPolicy(stack: Stack, arn: Fact<Id>): Policy {
  if (!isKnown(arn)) return { name: "that is attached", document: arn ?? new Unknown("Its ARN is not known.") };
  const resource = findById(stack, POLICY, arn);
  return {
    name: arn,
    document: resource && policyAt(stack, resource, ["policy"]),
    location: resource?.origin.location,
  };
}

function inlinePolicy(stack: Stack, owner: Resource, at: Path): Policy {
  const name = known(owner.text(...at, "name")) ?? owner.address;
  return { name, document: policyAt(stack, owner, [...at, "policy"]), location: owner.origin.location };
}

/** A URL that the source computes from unknowns may be the cluster's issuer after all, unless it surely is not. */
function issuerIn(provider: Resource, url: string): Fact<string> {
  const issuer = url.replace("https://", "");
  const isTold = !isPending(issuer) || new RegExp(`^«[^»]*\\.(issuer|${MOVED_ISSUER})»$`).test(issuer);
  return isTold ? issuer : unknown(`The source computes the URL of ${provider.address} in a way that hides it.`);
}

export const readOidcProviders = once((stack): OidcProvider[] =>
  stack.all("aws_iam_openid_connect_provider", "data.aws_iam_openid_connect_provider").map((provider) => {
    const url = provider.text("url");
    const cluster = isKnown(url) ? undefined : clusterBehind(stack, provider, ["url"]);
    const issuer = cluster ? issuerOf(cluster) : mapFact(url, (text) => issuerIn(provider, text));
    const id =
      known(provider.text("arn")) ?? iamArn(stack, `oidc-provider/${known(issuer) ?? attributeOf(provider, "url")}`);
    return { id, ...provider.origin, issuer, audiences: provider.texts("client_id_list") };
  }),
);

export const readKeys = once((stack): Key[] => {
  const policies = new Attachments<Fact<PolicyDocument>>(stack).collect("aws_kms_key_policy", "key_id", KEY, (each) => [
    policyAt(stack, each, ["policy"]),
  ]);
  const grants = new Attachments<string>(stack).collect("aws_kms_grant", "key_id", KEY, (each) =>
    attributeOf(each, "grantee_principal"),
  );
  const aliases = new Attachments<string>(stack).collect("aws_kms_alias", "target_key_id", KEY, (each) => [
    attributeOf(each, "name"),
    attributeOf(each, "arn"),
  ]);
  return stack.all("data.aws_kms_key", "aws_kms_key").map((key) => {
    const id = idOf(stack, key);
    const separate = policies.listFor(id, key);
    const fallback = separate.complete === true ? null : separate.complete;
    const own = key.configured("policy") === undefined ? fallback : policyAt(stack, key, ["policy"]);
    return {
      id,
      ...key.origin,
      aliases: aliases.listFor(id, key).items,
      policy: separate.items.length > 0 ? separate.items[0] : own,
      enabled: key.flag(key.isData ? "enabled" : "is_enabled"),
      managedByAws: key.text("key_manager") === "AWS",
      grantees: grants.listFor(id, key),
    };
  });
});

export function keyUseAt(stack: Stack, resource: Resource, path: Path): Fact<KeyUse | null> {
  const key = link(stack, resource, path, KEY);
  return key === null ? null : mapFact(key, (id) => ({ key: id, location: resource.origin.location }));
}
