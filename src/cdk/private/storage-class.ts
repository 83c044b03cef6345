import type { Construct } from "constructs";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { StorageProps } from "../storage-props.ts";
import { applyObjects } from "./kubernetes-objects.ts";
import type { Link } from "./link.ts";
import { checkChoice, checkObjectName } from "./validate.ts";

type AnyStorageProps = Omit<StorageProps, "driver"> & { readonly driver?: string };

export function checkStorage(
  scope: Construct,
  link: Link,
  props: AnyStorageProps,
  drivers = ["install", "existing"],
): void {
  checkObjectName(scope, "className", props.className);
  checkChoice(scope, "reclaimPolicy", props.reclaimPolicy, ["Delete", "Retain"]);
  checkChoice(scope, "driver", props.driver, drivers);
  link.claim(scope, `StorageClass ${props.className}`, "Choose another className.");
  if (props.default) link.claim(scope, "its default StorageClass", "Set default on only one.");
}

export function applyStorageClass(
  scope: Construct,
  link: Link,
  props: AnyStorageProps,
  storageClass: KubeObject,
): Construct {
  link.groundwork.push({ part: scope });
  return applyObjects(scope, link, {
    objects: [storageClass],
    ...(props.default && { defaultStorageClass: props.className }),
  });
}
