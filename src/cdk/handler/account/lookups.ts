// What a template needs to know, and CloudFormation cannot tell it.
import { DescribeNodegroupCommand } from "@aws-sdk/client-eks";
import { CreateServiceLinkedRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { unlessNotFound } from "../../../clients/aws/errors.ts";
import { type ImageFamily, imageAlias } from "../../../eks/images.ts";
import { SPOT_SERVICE } from "../../../eks/karpenter.ts";
import { REFUSED_ZONE_IDS } from "../../../eks/zones.ts";
import type { GroupSizeProperties, ImageProperties, SubnetsProperties } from "../../../values/custom-resource.ts";
import { HawserError, messageOf } from "../../../values/failure.ts";
import type { AccountRequest } from "./request.ts";

/** The size that a managed group has now, within its new bounds. A new group starts at the lower one. */
export async function groupSize(request: AccountRequest<GroupSizeProperties>): Promise<{ Desired: number }> {
  const { eks, stack, properties } = request;
  const { ClusterName: clusterName, LogicalId, Min, Max } = properties;
  // Its id is the cluster's name, a slash and its own.
  const nodegroupName = (await stack.physicalIdOf(LogicalId))?.split("/").at(-1);
  const found = nodegroupName
    ? await unlessNotFound(eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName })))
    : undefined;
  const size = found?.nodegroup?.scalingConfig?.desiredSize ?? 0;
  return { Desired: Math.min(Math.max(size, Number(Min)), Number(Max)) };
}

/** The newest release, as Karpenter names it. */
export async function image({ settings, properties }: AccountRequest<ImageProperties>): Promise<{ Alias: string }> {
  const { Family, Parameter: Name } = properties;
  const found = await unlessNotFound(new SSMClient(settings).send(new GetParameterCommand({ Name })));
  if (!found?.Parameter?.Value) throw new HawserError("operation", `AWS has published no image at ${Name}.`);
  return { Alias: imageAlias(Family as ImageFamily, found.Parameter.Value) };
}

/** All of an account's spot instances share the role, so it is never deleted. */
export async function spotRole({ settings }: AccountRequest<object>): Promise<undefined> {
  await new IAMClient(settings)
    .send(new CreateServiceLinkedRoleCommand({ AWSServiceName: SPOT_SERVICE }))
    .catch((error: unknown) => (/has been taken/.test(messageOf(error)) ? undefined : Promise.reject(error)));
}

/** Those that EKS takes for a control plane. */
export async function subnets({ properties }: AccountRequest<SubnetsProperties>): Promise<{ SubnetIds: string[] }> {
  const refused = properties.ZoneIds.map((zone) => REFUSED_ZONE_IDS.includes(zone));
  return { SubnetIds: properties.SubnetIds.filter((_, index) => !refused[index]) };
}
