import { diskTag } from "../../eks/autoscaler.ts";
import type { NodeSettings } from "./node-settings.ts";
import { isSettled } from "./validate.ts";

/** In GiB. */
export const DISK_SIZE = 50;

/** What the autoscaler should know of the disk, where its size is known. */
export function diskTagOf({ props }: NodeSettings): Record<string, string> {
  const size = props.disk?.size ?? DISK_SIZE;
  return !props.autoScalingGroup && isSettled(size) ? diskTag(size) : {};
}
