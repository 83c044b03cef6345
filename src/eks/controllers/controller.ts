import type { Statement } from "../../iam/policy.ts";
import { isJsonObject, type JsonObject } from "../../values/json.ts";
import type { AddonNeeds, AddonTraits } from "../addon-traits.ts";
import type { Demand } from "../presets/reach.ts";
import type { PresetScope } from "../presets/scope.ts";
import type { Calls } from "./calls.ts";
import type { Installation } from "./installation.ts";

/** All that Hawser knows of one system program, whether an add-on, a chart or a manifest installs it. */
export interface Controller<Name extends string = string> {
  /** Also the name of its preset. */
  readonly name: Name;
  readonly workload: MainWorkload;
  readonly addon?: ControllerAddon;
  readonly layout?: ChartLayout;
  /** The AWS services that it calls, as their VPC endpoints are named. */
  readonly services: readonly string[];
  /** What upstream calls. Roles are judged by this, so it is never derived from the preset. */
  readonly calls?: Calls;
  /** For one that also works with no AWS at all: whether these arguments show that it must call AWS. */
  needsAws?(args: readonly string[]): boolean;
  /** What Hawser grants. */
  readonly preset?: Preset;
  /** How Hawser installs it, where a key of the spec does. */
  readonly install?: Installation;
}

export interface ControllerWithPreset<Name extends string> extends Controller<Name> {
  readonly calls: Calls;
  readonly preset: Preset;
}

/** The workload that makes the controller's calls. */
export interface MainWorkload {
  /** Its usual name and namespace. */
  readonly name: string;
  readonly namespace: string;
  /** Matches the name of its chart, or of its image. */
  readonly program: RegExp;
  /** Matches the names of other workloads that have its chart or its image. */
  readonly helpers?: RegExp;
  /** It is a DaemonSet on the host's network. */
  readonly onEveryNode?: true;
}

/** The controller as an EKS add-on. */
export interface ControllerAddon extends AddonTraits {
  readonly name: string;
  /** Left out, the add-on gets the controller's preset unasked. */
  readonly needs?: AddonNeeds;
}

export interface Preset {
  statements(scope: PresetScope): Statement[];
  /** It names things that the controller's own key makes, so no identity can ask for it. */
  readonly needsKey?: true;
  /** What the user must say that it may touch. */
  readonly demand?: Demand;
  /** eksctl's switches for the same rights, on a ServiceAccount or on a node. */
  readonly eksctl?: readonly string[];
}

/** Where upstream's chart keeps the settings of the main workload. It serves to judge a release by its values alone. */
export interface ChartLayout {
  readonly chart: string;
  /** The workload's name does not follow the release's. */
  readonly hasFixedName?: true;
  /** The key that holds the pod's settings and `serviceAccount`, if they are not at the top. */
  readonly pod?: string;
  /** The ServiceAccount's name, if that is not the workload's by default. */
  readonly account?: string;
  /** The keys that hold its variables, as a map or as a container's list. */
  readonly variables: readonly string[];
  /** Variables that the chart makes of other values. */
  moreVariables?(values: JsonObject): JsonObject;
  /** By name, the flags that rules read. */
  flags?(values: JsonObject): JsonObject;
  webhookPort?(values: JsonObject): unknown;
}

/** A part of a chart's values, or nothing. */
export function section(values: JsonObject, key: string): JsonObject {
  const value = values[key];
  return isJsonObject(value) ? value : {};
}
