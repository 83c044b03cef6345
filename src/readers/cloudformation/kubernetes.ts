import {
  type AwsAuthKey,
  type AwsAuthSource,
  itemsOf,
  type KubernetesFacts,
  type Unknown,
  unknown,
  type WorkloadPatch,
} from "../../facts/index.ts";
import { withoutRolePath } from "../../values/arn.ts";
import { OBJECTS_RESOURCE_TYPE } from "../../values/custom-resource.ts";
import { at, isRecord, type Json, recordOf, recordsOf, textOf, textsOf } from "../json.ts";
import { readKubernetesObjects } from "../kubernetes-objects.ts";
import { readEnvironment } from "../kubernetes-pods.ts";
import type { Scope } from "./clusters.ts";
import type { Item, Model } from "./model.ts";
import { FROM_OUTSIDE, isFromOutside, json } from "./values.ts";

const MANIFEST = "Custom::AWSCDK-EKS-KubernetesResource";
const PATCH = "Custom::AWSCDK-EKS-KubernetesPatch";
const BY_OTHER_MEANS = unknown("The templates do not show what Helm, Argo or kubectl will add.");

interface Applied {
  readonly item: Item;
  /** Upstream's list of objects is read as a state that holds only those. */
  readonly state: Json | undefined;
}

/** Reads what Hawser's constructs and the CDK's own apply. */
export function kubernetesFacts(scope: Scope): KubernetesFacts {
  const { model } = scope;
  const applied = scope.members(OBJECTS_RESOURCE_TYPE, MANIFEST).map((item) => ({ item, state: stateOf(item) }));
  const sources = applied.flatMap(({ item, state }) => {
    const { location, stage, waitsFor } = model.ordered(item);
    return recordsOf(state?.objects).map((object) => ({ object, location, stage, waitsFor }));
  });
  const read = readKubernetesObjects(sources, BY_OTHER_MEANS);
  const isWhole = (all: true | string): true | string | Unknown =>
    applied.every(({ state }) => state) ? all : unknown("A manifest is not known until it is deployed.");
  const types = [OBJECTS_RESOURCE_TYPE, MANIFEST, PATCH];
  const writers = [...itemsOf(read.awsAuth), ...applied.flatMap((each) => awsAuthOf(model, each))];
  const patches = [
    ...applied.flatMap((each) => patchesOf(model, each)),
    ...scope.members(PATCH).flatMap((item) => upstreamPatchOf(model, item)),
  ];
  // A row from outside may turn out to be for any role.
  const mayHide = isFromOutside(JSON.stringify(writers.map(({ mapRoles }) => mapRoles)));
  return {
    ...read,
    awsAuth: model.listing(writers, mayHide ? FROM_OUTSIDE : isWhole(scope.hasAll(...types))),
    workloadPatches: model.listing(patches, isWhole(scope.hasAllInApp(...types))),
    // Each add-on's resource applies the same map.
    proxyConfigMaps: model.listing(
      [...new Map(itemsOf(read.proxyConfigMaps).map((map) => [map.id, map])).values()],
      BY_OTHER_MEANS,
    ),
  };
}

function stateOf({ properties, resource }: Item): Json | undefined {
  const parsed = json(resource.type === MANIFEST ? properties.Manifest : properties.State);
  if (Array.isArray(parsed)) return { objects: parsed };
  return isRecord(parsed) ? parsed : undefined;
}

function awsAuthOf(model: Model, { item, state }: Applied): AwsAuthSource[] {
  if (!isRecord(state?.awsAuth)) return [];
  const { location } = item.resource;
  const keyOf = (rows: unknown): AwsAuthKey => ({
    location,
    rows: recordsOf(rows).map((row) => ({
      arn: withoutRolePath(textOf(row.arn) ?? ""),
      username: textOf(row.username),
      groups: textsOf(row.groups),
      location,
    })),
  });
  return [
    {
      ...model.ordered(item),
      writes: "merge",
      mapRoles: keyOf(state.awsAuth.roles),
      mapUsers: keyOf(state.awsAuth.users),
    },
  ];
}

function patchesOf(model: Model, { item, state }: Applied): WorkloadPatch[] {
  return recordsOf(state?.patches).map((patch) => {
    const [kind = "", namespace = "", name = "", configMap = ""] = [
      patch.kind,
      patch.namespace,
      patch.name,
      patch.configMap,
    ].map(textOf);
    return {
      ...model.thing(item, `${kind} ${namespace}/${name}`),
      kind,
      namespace,
      name,
      env: {},
      envFrom: [configMap],
    };
  });
}

function upstreamPatchOf(model: Model, item: Item): WorkloadPatch[] {
  const { ResourceName, ResourceNamespace, ApplyPatchJson } = item.properties;
  const [type = "", name = ""] = textOf(ResourceName)?.split("/") ?? [];
  const kind = /^(ds|daemonset)/i.test(type) ? "DaemonSet" : /^deploy/i.test(type) ? "Deployment" : undefined;
  if (!kind) return [];
  const namespace = textOf(ResourceNamespace) ?? "default";
  const patch = json(ApplyPatchJson);
  const containers = recordsOf(at(recordOf(patch), "spec", "template", "spec", "containers"));
  const environment = isRecord(patch) ? readEnvironment(containers) : { env: unknown("A JSON patch is not followed.") };
  return [{ ...model.thing(item, `${kind} ${namespace}/${name}`), kind, namespace, name, ...environment }];
}
