import { taintEffectOf } from "../../eks/labels.ts";
import {
  type Addon,
  type Cluster,
  type Facts,
  type FargateProfile,
  type GroupSetting,
  isKnown,
  known,
  mapFact,
  type NodeGroup,
  type Taint,
  type TemplateSetting,
  Unknown,
} from "../../facts/index.ts";
import { defaultHopLimit, readImage } from "../image.ts";
import { isRecord, type Json, recordOf, recordsOf, textOf } from "../json.ts";
import { capitalized, type Scope } from "./clusters.ts";
import { type Launch, launchOfConfiguration, launchOfTemplate } from "./launches.ts";
import type { Item, Model } from "./model.ts";
import { updateOfManagedGroup, updateOfScalingGroup } from "./updates.ts";
import { count, FROM_OUTSIDE, field, isFromOutside, json, sureText, tags, text, texts } from "./values.ts";

const MANAGED_GROUP = "AWS::EKS::Nodegroup";
const ADDON = "AWS::EKS::Addon";
const CAPABILITY = "AWS::EKS::Capability";
const FARGATE = ["AWS::EKS::FargateProfile", "Custom::AWSCDK-EKS-FargateProfile"];

/** An Auto Scaling group, with the names of the clusters that its tags and user data point to. */
export interface ScalingGroup {
  readonly item: Item;
  readonly group: NodeGroup;
  readonly clusterNames: readonly string[];
}

export function computeFacts(scope: Scope, selfManaged: readonly NodeGroup[]): Facts {
  const { model } = scope;
  const managed = scope.members(MANAGED_GROUP).map((item) => managedGroupOf(scope, item));
  return {
    nodeGroups: model.listing([...managed, ...selfManaged], scope.hasAllInApp(MANAGED_GROUP)),
    fargateProfiles: model.listing(
      scope.members(...FARGATE).map((item) => profileOf(model, item)),
      scope.hasAllInApp(...FARGATE),
    ),
    capabilities: model.listing(
      scope.members(CAPABILITY).map((item) => ({
        ...model.ordered(item),
        name: known(sureText(item.properties.CapabilityName)) ?? item.resource.logicalId,
        role: text(item.properties.RoleArn),
      })),
      scope.hasAllInApp(CAPABILITY),
    ),
    addons: model.listing(
      scope.members(ADDON).map((item) => addonOf(model, item)),
      scope.hasAllInApp(ADDON),
    ),
  };
}

function managedGroupOf({ model, cluster }: Scope, item: Item): NodeGroup {
  const {
    LaunchTemplate: template,
    ScalingConfig: scaling,
    InstanceTypes,
    AmiType,
    Version,
    Labels,
    Taints,
  } = item.properties;
  const hopLimit = defaultHopLimit(sureText(AmiType), sureText(Version ?? cluster.version));
  const bare: Launch = { securityGroups: [], namesImage: false, userData: null, volumeKeys: [], hopLimit };
  const {
    instanceType,
    instanceTags: _,
    ...launch
  } = template === undefined ? bare : launchOfTemplate(model, field(template, "Id"), field(template, "Name"));
  const version = known(sureText(Version ?? cluster.version));
  return {
    ...model.ordered(item),
    ...launch,
    name: known(sureText(item.properties.NodegroupName)) ?? item.resource.logicalId,
    type: "managed",
    role: text(item.properties.NodeRole),
    subnets: texts(item.properties.Subnets),
    securityGroups: mapFact(launch.securityGroups, (own) =>
      own.length > 0 ? own : mapFact(cluster.clusterSecurityGroup, (id) => [id]),
    ),
    size: sizeOf(
      field(scaling, "MinSize") ?? "1",
      field(scaling, "MaxSize") ?? "2",
      field(scaling, "DesiredSize") ?? FROM_OUTSIDE,
    ),
    update: updateOfManagedGroup(item),
    instanceTypes: typesOf(InstanceTypes ?? [instanceType ?? "t3.medium"]),
    image: launch.namesImage === false ? { ...readImage(textOf(AmiType)), version } : launch.image,
    labels: tags(Labels),
    request: requestOf(item.properties, { ...launch, instanceType }),
    taints: isFromOutside(Taints) ? FROM_OUTSIDE : recordsOf(Taints).map(taintOf),
  };
}

const SETTINGS: Readonly<Record<string, GroupSetting>> = {
  DiskSize: "disk size",
  RemoteAccess: "remote access",
  InstanceTypes: "instance types",
  AmiType: "AMI type",
  Version: "version",
  ReleaseVersion: "release version",
};

function requestOf(properties: Json, { instanceType, namesImage, role }: Launch): NodeGroup["request"] {
  const isSet = (value: unknown): boolean =>
    value !== undefined && value !== "CUSTOM" && value !== "" && !isFromOutside(value);
  const own = Object.entries(SETTINGS).flatMap(([name, setting]) => (isSet(properties[name]) ? [setting] : []));
  const template: TemplateSetting[] = [
    ...(isSet(known(instanceType)) ? ["instance type" as const] : []),
    ...(namesImage === true ? ["image" as const] : []),
    ...(typeof role === "string" ? ["instance profile" as const] : []),
  ];
  return { own, template: properties.LaunchTemplate === undefined ? null : template };
}

function taintOf({ Key, Value, Effect }: Json): Taint {
  return { key: textOf(Key) ?? "", value: textOf(Value), effect: taintEffectOf(textOf(Effect) ?? "") };
}

function sizeOf(...sizes: readonly unknown[]): NodeGroup["size"] {
  const [min, max, desired] = sizes.map(count);
  if (!isKnown(min) || !isKnown(max)) return FROM_OUTSIDE;
  return desired instanceof Unknown ? { min, max, startIsUnknown: true } : { min, max, desired };
}

function typesOf(names: unknown): NodeGroup["instanceTypes"] {
  return isFromOutside(names) ? FROM_OUTSIDE : mapFact(texts(names), (types) => types.map((type) => ({ type })));
}

export function scalingGroupsIn(model: Model): ScalingGroup[] {
  return model.ofType("AWS::AutoScaling::AutoScalingGroup").map((item) => {
    const { properties, resource } = item;
    const mixed = field(properties.MixedInstancesPolicy, "LaunchTemplate");
    const template = properties.LaunchTemplate ?? field(mixed, "LaunchTemplateSpecification");
    const { instanceType, instanceTags, ...launch } =
      template === undefined
        ? launchOfConfiguration(model, properties.LaunchConfigurationName)
        : launchOfTemplate(model, field(template, "LaunchTemplateId"), field(template, "LaunchTemplateName"));
    const group: NodeGroup = {
      ...model.ordered(item),
      ...launch,
      name: known(sureText(properties.AutoScalingGroupName)) ?? resource.logicalId,
      type: "self-managed",
      namesImage: true,
      subnets: properties.VPCZoneIdentifier === undefined ? undefined : texts(properties.VPCZoneIdentifier),
      size: sizeOf(properties.MinSize, properties.MaxSize, properties.DesiredCapacity),
      instanceTypes: overridesOf(field(mixed, "Overrides")) ?? typesOf([instanceType]),
      update: updateOfScalingGroup(model, item),
      labels: {},
      taints: [],
      scalingRole: textOf(properties.ServiceLinkedRoleARN),
      scalingGroupName: item.ref,
      scalingGroupTags: tags(properties.Tags),
    };
    const keys = [
      ...recordsOf(properties.Tags).map(({ Key }) => textOf(Key) ?? ""),
      ...Object.keys(instanceTags ?? {}),
    ];
    const tagged = keys.flatMap((key) => /^kubernetes\.io\/cluster\/(.+)/.exec(key)?.[1] ?? []);
    const told = known(group.userData)?.bootstraps.flatMap(({ clusterName }) => clusterName ?? []) ?? [];
    return { item, group, clusterNames: [...tagged, ...told] };
  });
}

function overridesOf(overrides: unknown): NodeGroup["instanceTypes"] {
  if (overrides === undefined) return undefined;
  const types = recordsOf(overrides).map((each) => ({
    type: textOf(each.InstanceType) ?? "",
    weight: known(count(each.WeightedCapacity)),
  }));
  return isFromOutside(overrides) || types.some(({ type }) => type === "") ? FROM_OUTSIDE : types;
}

/** The name of the cluster that a group is meant for, if any. A group with a wrong name in it still shows its aim. */
export function clusterOfGroup(
  { group, clusterNames }: ScalingGroup,
  declared: readonly Cluster[],
): string | undefined {
  const userData = known(group.userData);
  const endpoints = userData?.bootstraps.map(({ endpoint }) => endpoint) ?? [];
  const isTied = ({ clusterSecurityGroup, endpoint }: Cluster): boolean =>
    endpoints.includes(known(endpoint)) ||
    (known(group.securityGroups) ?? []).includes(known(clusterSecurityGroup) ?? "");
  const isNode = group.image?.version !== undefined || endpoints.length > 0;
  const cluster =
    declared.find(({ name }) => clusterNames.includes(name)) ??
    declared.find((each) => clusterNames.length > 0 && isTied(each));
  return cluster?.name ?? clusterNames[0] ?? (isNode && declared.length === 1 ? declared[0]?.name : undefined);
}

function profileOf(model: Model, item: Item): FargateProfile {
  const properties = item.properties.Config ? recordOf(capitalized(item.properties.Config)) : item.properties;
  // The keys of labels are the user's, and keep their case.
  const written = recordsOf(field(item.properties.Config, "selectors") ?? properties.Selectors);
  const selectors = written.map((selector) => ({
    namespace: textOf(selector.Namespace ?? selector.namespace) ?? "",
    labels: known(tags(selector.Labels ?? selector.labels)) ?? {},
  }));
  return {
    ...model.ordered(item),
    name: known(sureText(properties.FargateProfileName)) ?? item.resource.logicalId,
    role: text(properties.PodExecutionRoleArn),
    subnets: properties.Subnets === undefined ? undefined : texts(properties.Subnets),
    selectors: isFromOutside(properties.Selectors) ? FROM_OUTSIDE : selectors,
  };
}

function addonOf(model: Model, item: Item): Addon {
  const { AddonName, AddonVersion, ServiceAccountRoleArn, ConfigurationValues } = item.properties;
  const configuration = json(ConfigurationValues ?? {});
  return {
    ...model.ordered(item),
    name: textOf(AddonName) ?? item.resource.logicalId,
    version: sureText(AddonVersion),
    role: text(ServiceAccountRoleArn) ?? null,
    overwrites: mapFact(sureText(item.properties.ResolveConflicts ?? "NONE"), (way) => way === "OVERWRITE"),
    configuration: isRecord(configuration) ? configuration : FROM_OUTSIDE,
  };
}
