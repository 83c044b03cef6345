import type { Nodegroup } from "@aws-sdk/client-eks";
import { answered } from "../clients/aws/answers.ts";
import { amiTypeOf, IMAGE_FAMILIES, type ImageFamily, isWindows } from "../eks/images.ts";
import { hardwareOf } from "../eks/instance-types.ts";
import { GROUP_LABEL, taintEffectOf } from "../eks/labels.ts";
import { busy, failed, orNone, type Sketch, unlessDefault } from "./sketch.ts";
import type { Launching, Snapshot } from "./snapshot.ts";
import { windowsFamilyOf } from "./windows.ts";

export function sketchManagedGroups(sketch: Sketch): void {
  for (const launching of sketch.live.managedGroups) {
    const { labels, status, tags = {} } = launching.group;
    const awsName = answered(launching.group.nodegroupName, "a group's name");
    const nodegroupArn = answered(launching.group.nodegroupArn, "a group's ARN");
    const name = freeName(sketch, "nodes", labels?.[GROUP_LABEL] ?? awsName);
    sketch.take({
      subject: `Node group ${awsName}`,
      keys: ["nodes", name],
      value: { awsName: unlessDefault(awsName, name), ...settingsOf(sketch.live, launching) },
      tags,
      ids: [nodegroupArn],
      obstacle: failed(status) || obstacleOf(launching),
      unrest: busy(status),
    });
  }
}

/** What Terraform appends to a name's prefix. */
const GENERATED_END = /-?\d{18}[0-9a-f]{8}$/;

/** A key under `section` that is like the name, and that no other has. */
export function freeName({ draft }: Sketch, section: string, wanted: string): string {
  const stem =
    wanted
      .replace(GENERATED_END, "")
      .replace(/[^\w-]+/g, "-")
      .slice(0, 50)
      .replace(/^[-_]+|[-_]+$/g, "") || section;
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (!draft.has([section, name])) return name;
  }
}

function typesOf({ group, template }: Launching<Nodegroup>): string[] {
  return template?.InstanceType ? [template.InstanceType] : (group.instanceTypes ?? []);
}

function familyOf(launching: Launching<Nodegroup>): ImageFamily | undefined {
  const hardware = hardwareOf(typesOf(launching)[0] ?? "");
  return IMAGE_FAMILIES.find((family) => amiTypeOf({ family, ...hardware }) === launching.group.amiType);
}

function obstacleOf(launching: Launching<Nodegroup>): string | false {
  const { amiType, launchTemplate, capacityType } = launching.group;
  if (launchTemplate && !launching.template) return `Its launchTemplate, ${launchTemplate.id}, is gone.`;
  if (capacityType === "CAPACITY_BLOCK") return "Hawser has no capacityType CAPACITY_BLOCK.";
  const cure = "Move its pods to a new group.";
  return (
    amiType !== "CUSTOM" &&
    !familyOf(launching) &&
    `Hawser has no amiType ${amiType} for ${typesOf(launching)[0]}. ${cure}`
  );
}

function settingsOf(live: Snapshot, launching: Launching<Nodegroup>): object {
  const { group, template } = launching;
  const { minSize: min = 0, maxSize: max = 1 } = group.scalingConfig ?? {};
  const family = familyOf(launching) ?? windowsFamilyOf(live, group.nodeRole, template) ?? "al2023";
  const { [GROUP_LABEL]: _, ...labels } = group.labels ?? {};
  const taints = (group.taints ?? []).map(
    ({ key, value, effect = "" }) => `${key}${value ? `=${value}` : ""}:${taintEffectOf(effect)}`,
  );
  return {
    instanceTypes: typesOf(launching),
    size: sizeOf(min, max),
    spot: group.capacityType === "SPOT" || undefined,
    image: unlessDefault(family, "al2023"),
    kubernetes: group.amiType === "CUSTOM" ? undefined : unlessDefault(group.version, live.cluster.version),
    subnets: subnetsOf(live, group.subnets ?? []),
    role: group.nodeRole,
    ...launchOf(launching, family),
    labels: orNone(labels),
    taints: isWindows(family) ? taints : orNone(taints),
    rollSize: rollSizeOf(group, max),
    repair: repairOf(group),
  };
}

export function sizeOf(min: number, max: number): number | object {
  return min === max ? min : { min, max };
}

export function subnetsOf({ cluster }: Snapshot, subnets: readonly string[]): string[] | undefined {
  return unlessDefault(subnets.toSorted(), cluster.resourcesVpcConfig?.subnetIds?.toSorted());
}

function launchOf({ group, template }: Launching<Nodegroup>, family: ImageFamily): object {
  const { launchTemplate, diskSize: size, remoteAccess, amiType } = group;
  if (launchTemplate) {
    const sets = [...(template?.InstanceType ? ["instanceType"] : []), ...(amiType === "CUSTOM" ? ["image"] : [])];
    return { launchTemplate: { id: launchTemplate.id, version: Number(launchTemplate.version), sets: orNone(sets) } };
  }
  return {
    launchTemplate: false,
    disk: orNone({ size: unlessDefault(size, isWindows(family) ? 50 : 20) }),
    sshKey: remoteAccess?.ec2SshKey,
    sshGroups: orNone(remoteAccess?.sourceSecurityGroups),
  };
}

function amountOf(count: number | undefined, percent: number | undefined): number | string | undefined {
  return percent ? `${percent}%` : count;
}

function rollSizeOf({ updateConfig = {} }: Nodegroup, max: number): number | string | undefined {
  const size = amountOf(updateConfig.maxUnavailable ?? 1, updateConfig.maxUnavailablePercentage);
  return unlessDefault(size, max > 10 ? "10%" : 1);
}

function repairOf({ nodeRepairConfig: repair }: Nodegroup): object | true | undefined {
  if (!repair?.enabled) return undefined;
  const overrides = repair.nodeRepairConfigOverrides?.map((one) => ({
    condition: one.nodeMonitoringCondition,
    reason: one.nodeUnhealthyReason,
    afterMinutes: one.minRepairWaitTimeMins,
    action: one.repairAction,
  }));
  const settings = {
    maxUnhealthy: amountOf(repair.maxUnhealthyNodeThresholdCount, repair.maxUnhealthyNodeThresholdPercentage),
    maxParallel: amountOf(repair.maxParallelNodesRepairedCount, repair.maxParallelNodesRepairedPercentage),
    overrides: orNone(overrides),
  };
  return orNone(settings) ?? true;
}

export function sketchProfiles(sketch: Sketch): void {
  for (const profile of sketch.live.profiles) {
    const { fargateProfileName: awsName = "", selectors = [], subnets = [], status, tags = {} } = profile;
    const name = freeName(
      sketch,
      "fargate",
      awsName
        .replace(/-[0-9a-f]{8}$/, "")
        .toLowerCase()
        .replaceAll("_", "-"),
    );
    sketch.take({
      subject: `Fargate profile ${awsName}`,
      keys: ["fargate", name],
      value: {
        awsName: unlessDefault(awsName, name),
        selectors: selectors.map(({ namespace, labels }) => ({ namespace, labels: orNone(labels) })),
        subnets: subnetsOf(sketch.live, subnets),
        role: profile.podExecutionRoleArn,
      },
      tags,
      ids: [answered(profile.fargateProfileArn, "a profile's ARN")],
      obstacle: failed(status),
      unrest: busy(status),
    });
  }
}
