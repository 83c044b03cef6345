import { randomUUID } from "node:crypto";
import type { CreateFargateProfileRequest } from "@aws-sdk/client-eks";
import { findPrincipal } from "../account/rights.ts";
import { regionIn } from "../account/view.ts";
import { notFound } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { FargateProfile } from "../model/fargate-profile.ts";
import { requireActive } from "./clusters.ts";
import { requireIdle, requireName, requirePodRole, requirePrivate, requireSelectors } from "./fargate-rules.ts";
import { admitNodes, unmapRole } from "./node-roles.ts";
import { type EksRequest, finishLater } from "./request.ts";

type ByName = { fargateProfileName: string };
type Description = FargateProfile["description"];

function profilesOf({ fargateProfiles }: Cluster): Description[] {
  return [...fargateProfiles.values()].map(({ description }) => description);
}

function profileOf({ cluster, input }: EksRequest<ByName>): Description {
  const profile = cluster.fargateProfiles.get(input.fargateProfileName);
  if (!profile) throw notFound(`No Fargate Profile found with name: ${input.fargateProfileName}.`);
  return profile.description;
}

export async function createFargateProfile({
  world,
  cluster,
  input,
}: EksRequest<CreateFargateProfileRequest>): Promise<object> {
  requireActive(cluster);
  const { vpcId, subnetIds = [] } = cluster.description.resourcesVpcConfig ?? {};
  const { fargateProfileName = "", podExecutionRoleArn = "", selectors = [], tags = {} } = input;
  const subnets = input.subnets?.length ? input.subnets : subnetIds;
  const fargateProfileArn = cluster.arnOf("fargateprofile", `${fargateProfileName}/${randomUUID()}`);
  const view = await world.moto.view();
  requireName(fargateProfileName, profilesOf(cluster));
  requireIdle("create", fargateProfileName, profilesOf(cluster));
  requireSelectors(selectors);
  requirePrivate(regionIn(view, cluster.region), vpcId, subnets);
  requirePodRole(findPrincipal(view, podExecutionRoleArn), fargateProfileArn);
  const description: Description = {
    ...{ fargateProfileName, fargateProfileArn, podExecutionRoleArn, subnets, selectors, tags },
    ...{ clusterName: cluster.name, createdAt: new Date(), status: "CREATING", health: { issues: [] } },
  };
  await admitNodes(view, cluster, podExecutionRoleArn, "FARGATE_LINUX");
  cluster.fargateProfiles.set(fargateProfileName, { description });
  finishLater(
    world,
    () => Object.assign(description, { status: "ACTIVE" }),
    world.habits.nextMs("fargateProfile", cluster.region),
  );
  return { fargateProfile: description };
}

export function describeFargateProfile(request: EksRequest<ByName>): object {
  return { fargateProfile: profileOf(request) };
}

export function deleteFargateProfile(request: EksRequest<ByName>): object {
  const { world, cluster } = request;
  const description = profileOf(request);
  const { fargateProfileName, podExecutionRoleArn: role } = description;
  if (description.status === "DELETING") return { fargateProfile: description };
  requireIdle("delete", fargateProfileName, profilesOf(cluster));
  description.status = "DELETING";
  const remove = async (): Promise<void> => {
    cluster.fargateProfiles.delete(fargateProfileName);
    // As with a managed group, the row goes with the role's last profile, and the access entry stays behind.
    if (!profilesOf(cluster).some(({ podExecutionRoleArn }) => podExecutionRoleArn === role))
      await unmapRole(cluster, role);
  };
  finishLater(world, remove, world.habits.nextMs("fargateProfile", cluster.region));
  return { fargateProfile: description };
}
