import {
  type Facts,
  isPending,
  itemsOf,
  known,
  type Policy,
  settled,
  type Thing,
  type Unknown,
  unreadIn,
} from "../../facts/index.ts";
import type { PolicyDocument } from "../../iam/policy.ts";
import { nameInArn } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";
import type { CheckContext } from "../context.ts";
import { awsAuthSubject, finalRows } from "../derive/access.ts";
import { groupSubject, inWords, mentionSubject, objectSubject, roleName, subjectById } from "../derive/subjects.ts";
import { error, lacking, passedIfRead, type Rule, type Subject, subjectOf, undecided } from "../rule.ts";

export const wrongPartition: Rule = {
  id: "wrong-partition",
  summary: "An ARN is of another partition than the region",
  symptom:
    "What works in commercial regions fails in GovCloud or China, often with a malformed-policy or not-found error.",
  cause:
    "ARNs start with arn:aws-us-gov in GovCloud and arn:aws-cn in China, those of AWS's own policies too. No ARN works across partitions.",
  fix: "Build ARNs from the partition: data.aws_partition in Terraform, or AWS::Partition in CloudFormation.",
  delays: "anything",
  judges: [],
  hides: ["role-lacks-permission", "irsa-trust-mismatch", "node-role-unmapped"],
  check(context) {
    const region = settled(context.facts.region);
    const holders = holdersOf(context).filter(({ texts }) => texts.some((text) => text.includes("arn:")));
    const whole = { name: "ARNs" };
    const gap = gapInHolders(context.facts);
    if (holders.length === 0 && !gap) return [];
    if (!region) return [undecided(whole, lacking(context.facts.region, "the region"))];
    const partition = partitionOf(region).name;
    const seen = new Set<string>();
    const faults = holders.flatMap(({ subject, texts, isEcho }) => {
      const foreign = texts.flatMap((text) => foreignArns(text, partition)).filter((arn) => !(isEcho && seen.has(arn)));
      for (const arn of foreign) seen.add(arn);
      if (foreign.length === 0) return [];
      const concerns = foreign.flatMap((arn) => [arn, roleName(arn)]);
      return error(
        { ...subject, concerns },
        `It names ${inWords(foreign)}, but ${region} is in the partition ${partition}.`,
        `Start each ARN with arn:${partition}:.`,
      );
    });
    return faults.length > 0 ? faults : [passedIfRead(whole, gap)];
  },
};

interface Holder {
  readonly subject: Subject;
  readonly texts: readonly string[];
  /** It may only repeat what another holder has. */
  readonly isEcho?: true;
}

/** A statement that also names the right partition is written to work in several. */
function foreignArns(text: string, partition: string): string[] {
  const arns = (text.match(/arn:aws[a-z-]*:[^\s",\\]+/g) ?? []).filter((arn) => !isPending(arn.split(":")[1] ?? ""));
  return arns.some((arn) => arn.startsWith(`arn:${partition}:`)) ? [] : arns;
}

function statementsOf(document: PolicyDocument | null | undefined): string[] {
  return document?.Statement.map((statement) => JSON.stringify(statement)) ?? [];
}

function textsOf(policy: Policy): string[] {
  return [policy.name, ...(policy.name.includes(":iam::aws:policy/") ? [] : statementsOf(known(policy.document)))];
}

function holdersOf(context: CheckContext): Holder[] {
  const { facts } = context;
  const holder = (subject: Subject, ...texts: unknown[]): Holder => ({
    subject,
    texts: texts.flat().filter((text) => typeof text === "string"),
  });
  return [
    ...itemsOf(facts.roles).map((role) => {
      const policies = [...itemsOf(role.policies), known(role.boundary) ?? []].flat();
      return holder(
        subjectOf(role, "role", nameInArn(role.id)),
        statementsOf(known(role.trust)),
        policies.flatMap(textsOf),
      );
    }),
    ...itemsOf(facts.keys).map((key) =>
      holder(subjectOf(key, "key", nameInArn(key.id)), statementsOf(known(key.policy))),
    ),
    ...itemsOf(facts.nodeGroups).map((group) => holder(groupSubject(group), group.role)),
    ...itemsOf(facts.accessEntries).map((entry) =>
      holder(
        subjectOf(entry, "access entry", nameInArn(known(entry.principal) ?? "")),
        entry.principal,
        itemsOf(entry.policies).map(({ name }) => name),
      ),
    ),
    ...finalRows(context).map((row) => holder(awsAuthSubject(row), row.arn)),
    ...roleUsers(facts).map((user) => holder(subjectById(user), user.role)),
    ...itemsOf(facts.serviceAccounts).map((account) => holder(objectSubject("ServiceAccount", account), account.role)),
    ...itemsOf(facts.mentions).map((mention) => ({
      ...holder(mentionSubject(mention), mention.text),
      isEcho: true as const,
    })),
  ];
}

function gapInHolders(facts: Facts): Unknown | undefined {
  const { roles, keys, nodeGroups, accessEntries, awsAuth, addons, serviceAccounts, podIdentities } = facts;
  const ofRoles = itemsOf(roles).flatMap(({ trust, policies, boundary }) => [
    trust,
    policies,
    ...[...itemsOf(policies), known(boundary)].map((policy) => policy?.document),
  ]);
  const ofKeys = itemsOf(keys).map(({ policy }) => policy);
  const ofUsers = [...roleUsers(facts), ...itemsOf(nodeGroups)].map(({ role }) => role);
  return unreadIn(
    roles,
    nodeGroups,
    accessEntries,
    awsAuth,
    addons,
    serviceAccounts,
    podIdentities,
    ...ofRoles,
    ...ofKeys,
    ...ofUsers,
  );
}

function roleUsers(facts: Facts): Array<Thing & { role?: unknown }> {
  const { cluster, addons, podIdentities } = facts;
  return [...(cluster ? [cluster] : []), ...itemsOf(addons), ...itemsOf(podIdentities)];
}
