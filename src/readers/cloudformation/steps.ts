import { type Step, stepAlias } from "../../facts/index.ts";
import { at, type Json, textMapOf, textOf } from "../json.ts";
import { applierRoleOf } from "./appliers.ts";
import { isCustom, LEGACY_CLUSTER } from "./attributes.ts";
import { accountsOfChart, CHART, releaseStepOf } from "./charts.ts";
import { clusterNameIn, type Scope } from "./clusters.ts";
import { MANIFESTS, objectsIn, onlyCreates, stateOf } from "./manifests.ts";
import { type Item, isUnderstood, type Model } from "./model.ts";
import { PATCH } from "./patches.ts";
import type { Resource } from "./stacks.ts";

const KINDS: ReadonlyMap<string, Step["kind"]> = new Map([
  ["AWS::EKS::Cluster", "cluster"],
  [LEGACY_CLUSTER, "cluster"],
  ["AWS::EKS::Nodegroup", "compute"],
  ["AWS::EKS::FargateProfile", "compute"],
  ["Custom::AWSCDK-EKS-FargateProfile", "compute"],
  ["AWS::AutoScaling::AutoScalingGroup", "compute"],
  ["AWS::EKS::Addon", "add-on"],
  ["AWS::EKS::PodIdentityAssociation", "association"],
  ["AWS::EKS::AccessEntry", "entry"],
  ["AWS::CloudFormation::WaitCondition", "pause"],
  ["Custom::AWSCDK-EKS-KubernetesObjectValue", "pause"],
  ...[...MANIFESTS, CHART, PATCH].map((type) => [type, "kubernetes"] as const),
]);

/** What the templates create of one cluster, and in which order. `groups` are its Auto Scaling groups. */
export function stepsIn({ model, cluster }: Scope, groups: readonly Item[]): Step[] {
  const isOwn = (item: Item): boolean =>
    clusterNameIn(item) === cluster.name || item.attribute("Arn") === cluster.id || groups.includes(item);
  const steps = model.items.flatMap((item) => {
    const kind = kindOf(item.resource);
    return kind && (kind === "pause" || isOwn(item)) ? [{ item, kind }] : [];
  });
  const ids = new Map(steps.map(({ item: { resource } }) => [resource, idOf(model, resource)]));
  return steps.map(({ item, kind }) => ({
    ...model.thing(item, idOf(model, item.resource)),
    aliases: [stepAlias(item.resource.location)],
    kind,
    inTemplate: true,
    waitsFor: model.awaited(item, (resource) => ids.get(resource)),
    ...(kind === "kubernetes" && { principal: applierRoleOf(model, item), ...contentsOf(model, item) }),
  }));
}

function kindOf(resource: Resource): Step["kind"] | undefined {
  return KINDS.get(resource.type) ?? (isCustom(resource) && !isUnderstood(resource) ? "pause" : undefined);
}

function idOf({ deployment }: Model, { stack, logicalId, location }: Resource): string {
  return location.construct ?? (deployment.stacks.length > 1 ? `${stack.id}/${logicalId}` : logicalId);
}

function contentsOf(model: Model, item: Item): Pick<Step, "release" | "objects" | "serviceAccounts" | "onlyCreates"> {
  if (item.resource.type === CHART)
    return { release: releaseStepOf(item), serviceAccounts: accountsOfChart(model, item) };
  const objects = objectsIn(stateOf(item));
  return {
    objects: objects.map((object) => {
      const { name = "", namespace } = textMapOf(object.metadata);
      return { apiVersion: textOf(object.apiVersion) ?? "", kind: textOf(object.kind) ?? "", name, namespace };
    }),
    onlyCreates: onlyCreates(item),
    serviceAccounts: objects.flatMap(accountOf),
  };
}

function accountOf(object: Json): string[] {
  const pod = object.kind === "Pod" ? object : at(object, "spec", "template");
  const name = textOf(at(pod, "spec", "serviceAccountName"));
  return name ? [`${textOf(at(object, "metadata", "namespace")) ?? "default"}/${name}`] : [];
}
