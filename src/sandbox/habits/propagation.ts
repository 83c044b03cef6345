/** What has been made but does not work yet. Its own API shows it at once, and the rest of AWS does not. */

import { nameInArn } from "../../values/arn.ts";
import { findTemplate, type RegionView, type Table, type View } from "../account/view.ts";
import type { ParsedCall } from "../gateway/call.ts";
import { AwsError } from "../gateway/errors.ts";
import type { SpanName } from "./figures.ts";
import type { Habits } from "./habits.ts";

type Input = ParsedCall["input"];

const lastPart = (arn: unknown): string => String(arn).replace(/.*\//, "");

/** By the call that makes each thing: the span that it then takes, and its id. */
const NEWS: Table<(input: Input) => [SpanName, string]> = {
  "iam:CreateRole": ({ RoleName }) => ["iam", `role ${RoleName}`],
  "iam:AttachRolePolicy": ({ RoleName, PolicyArn }) => ["iam", `policy ${RoleName} ${lastPart(PolicyArn)}`],
  "iam:CreateInstanceProfile": ({ InstanceProfileName }) => ["iam", `profile ${InstanceProfileName}`],
  "iam:CreateOpenIDConnectProvider": ({ Url }) => ["iam", `provider ${lastPart(Url)}`],
  "iam:PutRolePolicy": ({ RoleName, PolicyName }) => ["iam", `policy ${RoleName} ${PolicyName}`],
  "eks:CreateAccessEntry": ({ clusterName, principalArn }) => ["accessEntry", `${clusterName} ${principalArn}`],
  "eks:AssociateAccessPolicy": ({ clusterName, principalArn, policyArn }) => [
    "accessEntry",
    `${clusterName} ${principalArn} ${policyArn}`,
  ],
  "eks:CreatePodIdentityAssociation": ({ clusterName, namespace, serviceAccount }) => [
    "podIdentity",
    `${clusterName} ${namespace} ${serviceAccount}`,
  ],
  "elasticfilesystem:CreateMountTarget": ({ FileSystemId, SubnetId }) => ["mountTarget", `${FileSystemId} ${SubnetId}`],
};

/** Starts the wait of what a call has just made. `before` is the account without it. */
export function beginPropagation(habits: Habits, { service, action, region, input }: ParsedCall, before?: View): void {
  const news = NEWS[`${service}:${action}`]?.(input);
  // A policy that is written anew takes nothing from its role meanwhile.
  if (news && !(before && hasPolicy(before, input))) habits.begin(news[0], region, news[1]);
}

function hasPolicy({ principals }: View, { RoleName, PolicyName, PolicyArn }: Input): boolean {
  const role = principals.find(({ arn }) => nameInArn(arn) === RoleName);
  return role?.policies.some(({ name }) => lastPart(name) === lastPart(PolicyName ?? PolicyArn)) ?? false;
}

/** The account without what has yet to propagate. */
export function propagated(habits: Habits, view: View): View {
  if (!habits.settings) return view;
  const works = (...id: string[]): boolean => !habits.isUnderWay("iam", id.join(" "));
  const principals = view.principals
    .filter(({ arn }) => works("role", nameInArn(arn)))
    .map((one) => ({
      ...one,
      policies: one.policies.filter(({ name }) => works("policy", nameInArn(one.arn), lastPart(name))),
    }));
  const regions = Object.entries(view.regions).map(([name, region]) => [name, withResolvingTargets(habits, region)]);
  return {
    ...view,
    principals,
    regions: Object.fromEntries(regions),
    instanceProfiles: view.instanceProfiles.filter((arn) => works("profile", nameInArn(arn))),
    audiences: Object.fromEntries(Object.entries(view.audiences).filter(([arn]) => works("provider", lastPart(arn)))),
  };
}

function withResolvingTargets(habits: Habits, region: RegionView): RegionView {
  const mountTargets = region.mountTargets.filter(
    ({ fileSystemId, subnetId }) => !habits.isUnderWay("mountTarget", `${fileSystemId} ${subnetId}`),
  );
  return { ...region, mountTargets };
}

/** Auto Scaling tries a new group's template, and so refuses one whose instance profile EC2 does not know yet. */
export function requireKnownProfile(habits: Habits, network: RegionView, input: Input): void {
  const field = (name: string): string | undefined =>
    Object.entries(input).flatMap(([key, value]) => (key.endsWith(`.${name}`) ? String(value) : []))[0];
  const asked = { id: field("LaunchTemplateId"), name: field("LaunchTemplateName"), version: field("Version") };
  const profile = findTemplate(network, asked)?.version.profile;
  if (!profile || !habits.isUnderWay("iam", `profile ${lastPart(profile)}`)) return;
  throw new AwsError(
    400,
    "ValidationError",
    `You must use a valid fully-formed launch template. Value (${profile}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name`,
  );
}
