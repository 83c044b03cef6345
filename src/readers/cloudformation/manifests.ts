import { OBJECTS_RESOURCE_TYPE } from "../../values/custom-resource.ts";
import { isRecord, type Json, recordsOf } from "../json.ts";
import type { Item } from "./model.ts";
import { flag, json } from "./values.ts";

const MANIFEST = "Custom::AWSCDK-EKS-KubernetesResource";

/** The resources that hold whole objects: Hawser's, and the CDK's own. */
export const MANIFESTS: readonly string[] = [OBJECTS_RESOURCE_TYPE, MANIFEST];

/** Undefined if it is not known yet. The CDK's list of objects is read as a state that holds only those. */
export function stateOf({ properties, resource }: Item): Json | undefined {
  const parsed = json(resource.type === MANIFEST ? properties.Manifest : properties.State);
  if (Array.isArray(parsed)) return parsed.every(isRecord) ? { objects: parsed } : undefined;
  return isRecord(parsed) ? parsed : undefined;
}

/** Unless it may overwrite, the CDK's function runs `kubectl create`. */
export function onlyCreates({ resource, properties }: Item): boolean {
  return resource.type === MANIFEST && flag(properties.Overwrite, false) === false;
}

export function objectsIn(state: Json | undefined): Json[] {
  return recordsOf(state?.objects).flatMap((object) => (object.kind === "List" ? recordsOf(object.items) : [object]));
}
