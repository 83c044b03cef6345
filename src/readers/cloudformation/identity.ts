import { namespaceOfAddon } from "../../eks/addon-needs.ts";
import {
  type AccessEntry,
  type Fact,
  type Facts,
  isKnown,
  type Key,
  known,
  type Policy,
  type Role,
  some,
  unknown,
} from "../../facts/index.ts";
import { parsePolicy } from "../../iam/parse.ts";
import type { PolicyDocument } from "../../iam/policy.ts";
import { messageOf } from "../../values/failure.ts";
import { type Json, recordsOf, textOf } from "../json.ts";
import { LEGACY_PROVIDER } from "./attributes.ts";
import type { Scope } from "./clusters.ts";
import { roleOfProfile } from "./launches.ts";
import { type Item, type Model, NOT_IN_TEMPLATES } from "./model.ts";
import { queuesIn } from "./queues.ts";
import { FROM_OUTSIDE, field, flag, isFromOutside, json, text, texts } from "./values.ts";

const ENTRY = "AWS::EKS::AccessEntry";
const ASSOCIATION = "AWS::EKS::PodIdentityAssociation";

/** What several clusters of one deployment share. */
export function accountFacts(model: Model): Facts {
  return {
    roles: some(
      model.ofType("AWS::IAM::Role").map((item) => roleOf(model, item)),
      NOT_IN_TEMPLATES,
    ),
    instanceProfiles: some(
      model
        .ofType("AWS::IAM::InstanceProfile")
        .map((item) => ({ ...model.thing(item), role: roleOfProfile(model, item.ref) })),
      NOT_IN_TEMPLATES,
    ),
    queues: some(queuesIn(model), NOT_IN_TEMPLATES),
    hasSpotRole:
      model
        .ofType("AWS::IAM::ServiceLinkedRole")
        .some(({ properties }) => properties.AWSServiceName === "spot.amazonaws.com") || undefined,
    keys: some(
      model.ofType("AWS::KMS::Key").map((item) => keyOf(model, item)),
      NOT_IN_TEMPLATES,
    ),
  };
}

export function identityFacts(scope: Scope): Facts {
  const { model } = scope;
  const entries = scope.members(ENTRY).map((item) => entryOf(model, item));
  const ofAddons = scope.members("AWS::EKS::Addon").flatMap((item) =>
    recordsOf(item.properties.PodIdentityAssociations).map((each) => ({
      item,
      fields: { Namespace: namespaceOfAddon(String(item.properties.AddonName)), ...each },
    })),
  );
  const associations = [...scope.members(ASSOCIATION).map((item) => ({ item, fields: item.properties })), ...ofAddons];
  const providers = model.ofType("AWS::IAM::OIDCProvider", LEGACY_PROVIDER).map((item) => ({
    ...model.thing(item),
    issuer: isFromOutside(item.properties.Url) ? FROM_OUTSIDE : textOf(item.properties.Url)?.replace("https://", ""),
    audiences: texts(item.properties.ClientIdList ?? item.properties.ClientIDList),
  }));
  // A principal from outside may turn out to be any role, a node's too.
  const mayHide = entries.some(({ principal, type }) => type !== "STANDARD" && isFromOutside(principal));
  return {
    accessEntries: model.listing(entries, mayHide ? FROM_OUTSIDE : scope.hasAll(ENTRY)),
    podIdentities: model.listing(
      associations.map(({ item, fields }: { item: Item; fields: Json }) => ({
        ...model.thing(item, `${item.ref} ${textOf(fields.ServiceAccount)}`),
        namespace: textOf(fields.Namespace) ?? "",
        serviceAccount: textOf(fields.ServiceAccount) ?? "",
        role: text(fields.RoleArn),
      })),
      scope.hasAllInApp(ASSOCIATION),
    ),
    oidcProviders: model.listing(
      providers,
      providers.every(({ issuer }) => isKnown(issuer)) ? scope.hasAll() : FROM_OUTSIDE,
    ),
  };
}

function entryOf(model: Model, item: Item): AccessEntry {
  const { PrincipalArn, Type, KubernetesGroups, AccessPolicies } = item.properties;
  const policies = recordsOf(AccessPolicies).map((policy) => ({
    name: textOf(policy.PolicyArn) ?? "",
    scope: field(policy, "AccessScope", "Type") === "namespace" ? ("namespace" as const) : ("cluster" as const),
  }));
  return {
    ...model.thing(item),
    principal: text(PrincipalArn),
    type: textOf(Type) ?? "STANDARD",
    groups: texts(KubernetesGroups),
    policies: model.listing(policies, isFromOutside(AccessPolicies) ? FROM_OUTSIDE : true),
  };
}

function roleOf(model: Model, item: Item): Role {
  const { AssumeRolePolicyDocument: trust, ManagedPolicyArns, Policies, PermissionsBoundary } = item.properties;
  const attached = [
    model.attached("AWS::IAM::Policy", "Roles", item.ref),
    model.attached("AWS::IAM::ManagedPolicy", "Roles", item.ref),
    model.attached("AWS::IAM::RolePolicy", "RoleName", item.ref),
  ];
  const policies = [
    ...(known(texts(ManagedPolicyArns)) ?? []).map((arn) => managedPolicy(model, item, arn)),
    ...recordsOf(Policies).map((policy) => policyOf(item, policy)),
    ...attached.flatMap(({ items }) => items).map((policy) => policyOf(policy, policy.properties)),
  ];
  const boundary = textOf(PermissionsBoundary);
  const isWhole = isKnown(texts(ManagedPolicyArns)) && attached.every(({ complete }) => complete === true);
  return {
    ...model.thing(item, item.attribute("Arn")),
    // A trust policy is compared with the cluster's issuer, which text from outside may or may not be.
    trust: isFromOutside(trust) ? FROM_OUTSIDE : documentOf(trust),
    policies: model.listing(policies, isWhole || NOT_IN_TEMPLATES),
    boundary: boundary === undefined ? null : managedPolicy(model, item, boundary),
  };
}

function managedPolicy(model: Model, user: Item, arn: string): Policy {
  const declared = model.ofType("AWS::IAM::ManagedPolicy").find(({ ref }) => ref === arn);
  if (declared) return { ...policyOf(declared, declared.properties), name: arn };
  const document = arn.includes(":iam::aws:") ? undefined : unknown("A policy is not among the files.");
  return { name: arn, document, location: user.resource.location };
}

function policyOf({ resource }: Item, { PolicyName, PolicyDocument }: Json): Policy {
  return {
    name: textOf(PolicyName) ?? resource.logicalId,
    document: documentOf(PolicyDocument),
    location: resource.location,
  };
}

function documentOf(value: unknown): Fact<PolicyDocument> {
  try {
    return parsePolicy(json(value));
  } catch (error) {
    return unknown(`A policy cannot be read: ${messageOf(error)}.`);
  }
}

function keyOf(model: Model, item: Item): Key {
  const arn = item.attribute("Arn");
  const aliases = [item.ref, arn].flatMap((id) => model.attached("AWS::KMS::Alias", "TargetKeyId", id).items);
  const { KeyPolicy, Enabled } = item.properties;
  return {
    ...model.thing(item, arn),
    aliases: [item.ref, ...aliases.map(({ ref }) => ref)],
    policy: KeyPolicy === undefined ? null : isFromOutside(KeyPolicy) ? FROM_OUTSIDE : documentOf(KeyPolicy),
    enabled: flag(Enabled, true),
    grantees: model.listing([]),
  };
}
