import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../../clients/aws/session.ts";
import { describeGroup, instancesOf } from "./group.ts";

/** The ids of the instances that were launched from another template, or version, than the group has now. */
export async function outdatedInstances(aws: Aws, groupName: string): Promise<string[]> {
  return outdatedIn(aws, await describeGroup(aws, groupName));
}

export async function outdatedIn(aws: Aws, group: AutoScalingGroup | undefined): Promise<string[]> {
  const template = group?.LaunchTemplate ?? group?.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
  if (!template) return [];
  const { LaunchTemplateId: id, Version = "$Default" } = template;
  const version = Version.startsWith("$") ? await resolve(aws, id, Version) : Version;
  return instancesOf(group)
    .filter(({ LaunchTemplate: used }) => used && (used.LaunchTemplateId !== id || used.Version !== version))
    .flatMap(({ InstanceId }) => InstanceId ?? []);
}

/** An instance always reports a number. */
async function resolve(aws: Aws, id: string | undefined, alias: string): Promise<string> {
  const answer = await (await aws.ec2()).describeLaunchTemplateVersions({ LaunchTemplateId: id, Versions: [alias] });
  return String(answer.LaunchTemplateVersions?.[0]?.VersionNumber);
}
