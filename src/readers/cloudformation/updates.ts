import { type Fact, type GroupUpdate, isKnown, itemsOf } from "../../facts/index.ts";
import { recordsOf } from "../json.ts";
import type { Item, Model } from "./model.ts";
import { count, FROM_OUTSIDE, field, flag, isFromOutside } from "./values.ts";

// What a later deployment does to a group's nodes.

export function updateOfManagedGroup({ properties }: Item): GroupUpdate {
  return { setsSize: isKnown(count(field(properties.ScalingConfig, "DesiredSize"))), roll: null };
}

export function updateOfScalingGroup(model: Model, item: Item): GroupUpdate {
  return { setsSize: isKnown(count(item.properties.DesiredCapacity)), roll: rollOf(model, item) };
}

function rollOf(model: Model, item: Item): GroupUpdate["roll"] {
  const policy = model.setting(item, "UpdatePolicy");
  const rolling = field(policy, "AutoScalingRollingUpdate");
  const replaces = flag(field(policy, "AutoScalingReplacingUpdate", "WillReplace"), false);
  if (!isKnown(replaces)) return replaces;
  if (!replaces && rolling === undefined) return null;
  // A group that is replaced whole waits as it does when it is created.
  const signal = field(model.setting(item, "CreationPolicy"), "ResourceSignal");
  return {
    waitsForSignal: replaces ? signal !== undefined : flag(field(rolling, "WaitOnResourceSignals"), false),
    holdsOldNodes: hasTerminationHook(model, item),
  };
}

function hasTerminationHook(model: Model, { properties, ref }: Item): Fact<boolean> {
  const separate = model.attached("AWS::AutoScaling::LifecycleHook", "AutoScalingGroupName", ref);
  const inline = properties.LifecycleHookSpecificationList;
  const hooks = [...recordsOf(inline), ...itemsOf(separate).map((hook) => hook.properties)];
  if (hooks.some((hook) => hook.LifecycleTransition === "autoscaling:EC2_INSTANCE_TERMINATING")) return true;
  if (isFromOutside(inline)) return FROM_OUTSIDE;
  return separate.complete === true ? false : separate.complete;
}
