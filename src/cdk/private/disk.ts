import { diskTag, WINDOWS_TAGS } from "../../eks/autoscaler.ts";
import { isWindows } from "../../eks/images.ts";
import type { NodeSettings } from "./node-settings.ts";
import { isSettled } from "./validate.ts";

/** In GiB. */
export const DISK_SIZE = 50;

/** What the autoscaler cannot learn from a group that has no node: its system, and its disk where the size is known. */
export function emptyGroupTags({ props, image }: NodeSettings): Record<string, string> {
  const size = props.disk?.size ?? DISK_SIZE;
  return {
    ...(!props.autoScalingGroup && isSettled(size) && diskTag(size)),
    ...(isWindows(image.family) && WINDOWS_TAGS),
  };
}
