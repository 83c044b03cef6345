import {
  type AwsAuthKey,
  type AwsAuthSource,
  itemsOf,
  type KubernetesFacts,
  mergeFacts,
  type Unknown,
  unknown,
  type WorkloadPatch,
} from "../../facts/index.ts";
import { withoutRolePath } from "../../values/arn.ts";
import { completenessBeside } from "../helm-releases.ts";
import { at, isRecord, type Json, recordsOf, textOf, textsOf } from "../json.ts";
import { readKubernetesObjects, type SourcedObject } from "../kubernetes-objects.ts";
import { CHART, chartFacts } from "./charts.ts";
import type { Scope } from "./clusters.ts";
import { MANIFESTS, objectsIn, onlyCreates, stateOf } from "./manifests.ts";
import type { Item, Model } from "./model.ts";
import { isOfWorkload, PATCH, patchFacts, patchOf, workloadPatchOf } from "./patches.ts";
import { FROM_OUTSIDE, isFromOutside } from "./values.ts";

const TYPES = [...MANIFESTS, PATCH, CHART];

interface Applied {
  readonly item: Item;
  readonly state: Json | undefined;
}

/** Reads what Hawser's constructs and the CDK's own apply. */
export function kubernetesFacts(scope: Scope): KubernetesFacts {
  const { model } = scope;
  const applied = scope.members(...MANIFESTS).map((item) => ({ item, state: stateOf(item) }));
  const patches = scope.members(PATCH).flatMap(patchOf);
  const ofObjects = patches.filter((patch) => !isOfWorkload(patch));
  const releases = scope.members(CHART).map((item) => chartFacts(model, item));
  const hidden =
    applied.every(({ state }) => state) && ofObjects.every(({ fields }) => fields)
      ? undefined
      : unknown("A manifest is not known until it is deployed, or a JSON patch changes an object.");
  const read = readKubernetesObjects(
    applied.flatMap((each) => sourcesOf(model, each)),
    completenessBeside(releases, hidden ?? gapOf(scope)),
  );
  const facts = mergeFacts(read, ...releases, ...ofObjects.map((patch) => patchFacts(model, patch)));
  const writers = [...itemsOf(facts.awsAuth), ...applied.flatMap((each) => awsAuthOf(model, each))];
  // A row from outside may turn out to be for any role.
  const mayHide = isFromOutside(JSON.stringify(writers.map(({ mapRoles }) => mapRoles)));
  const ofWorkloads = [
    ...applied.flatMap((each) => patchesOf(model, each)),
    ...patches.filter(isOfWorkload).map((patch) => workloadPatchOf(model, patch)),
  ];
  return {
    // Several resources may apply the same object, and a merge with itself makes those one.
    ...mergeFacts(facts, { proxyConfigMaps: facts.proxyConfigMaps }),
    awsAuth: model.listing(writers, mayHide ? FROM_OUTSIDE : (hidden ?? scope.hasAll(...TYPES))),
    workloadPatches: model.listing(ofWorkloads, hidden ?? scope.hasAllInApp(...TYPES)),
  };
}

/** Why the cluster may hold objects that the templates do not show. */
function gapOf(scope: Scope): Unknown | undefined {
  const { complete } = scope.model.listing([], scope.hasAllInApp(...TYPES));
  if (complete !== true) return complete;
  const hasArgo = scope.members("AWS::EKS::Capability").some(({ properties }) => properties.Type === "ARGOCD");
  if (hasArgo) return unknown("Argo CD may install anything.");
  // CloudFormation has no resource for Kubernetes, so what is written by hand leaves that to other tools.
  const isOfCdk = scope.model.deployment.stacks.some(({ template }) =>
    at(template.body, "Parameters", "BootstrapVersion"),
  );
  return isOfCdk || scope.model.deployment.isWholeApp || scope.members(...TYPES).length > 0
    ? undefined
    : unknown("The templates do not show what Helm, Argo or kubectl will add.");
}

function sourcesOf(model: Model, { item, state }: Applied): SourcedObject[] {
  const { location, stage, waitsFor } = model.ordered(item);
  const writes = onlyCreates(item) ? "create" : "apply";
  return objectsIn(state).map((object) => ({
    object,
    location,
    stage,
    waitsFor,
    writes,
  }));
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
