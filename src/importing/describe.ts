import { answered } from "../clients/aws/answers.ts";
import { CLUSTER_TAG } from "../design/design.ts";
import type { Lock } from "../spec/lock.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { HawserError } from "../values/failure.ts";
import { sketchAccess } from "./access.ts";
import { sketchControlPlane } from "./control-plane.ts";
import { sketchManagedGroups, sketchProfiles } from "./groups.ts";
import { nameTheRest, sketchReleases } from "./releases.ts";
import { sketchScalingGroups } from "./scaling-groups.ts";
import { type Part, Sketch, type Unowned } from "./sketch.ts";
import type { Snapshot } from "./snapshot.ts";
import { sketchStorage } from "./storage.ts";
import { sketchTags } from "./tags.ts";
import { sketchAddons, sketchIdentities } from "./workloads.ts";

export interface Choices {
  /** Further Helm releases to take, by `namespace/release`, each with its repository or the path of its chart. */
  readonly charts?: Readonly<Record<string, string>>;
  /** What to leave unowned, each by its place in the spec, such as `nodes.web`. */
  readonly leave?: readonly string[];
}

/** What the user is told of an import. */
export interface Told {
  readonly spec: ClusterSpec;
  readonly unowned: readonly Unowned[];
  /** The variables that the spec names in place of secrets, each with its place. */
  readonly variables: Readonly<Record<string, string>>;
  readonly notes: readonly string[];
}

export interface Description extends Told {
  readonly lock: Lock;
  readonly parts: readonly Part[];
}

/** The spec of a running cluster. It reads nothing. */
export function describeCluster(live: Snapshot, { charts = {}, leave = [] }: Choices = {}): Description {
  refuseHawsers(live);
  const sketch = new Sketch(live, leave);
  sketchControlPlane(sketch);
  sketchManagedGroups(sketch);
  sketchScalingGroups(sketch);
  sketchProfiles(sketch);
  const ofAddons = sketchAddons(sketch);
  // What follows depends on which of these the spec can say.
  sketch.judge();
  sketchAccess(sketch);
  sketchIdentities(sketch, ofAddons);
  sketchStorage(sketch);
  sketchReleases(sketch, charts);
  nameTheRest(sketch);
  sketch.judge();
  sketchTags(sketch);
  const spec = sketch.settle();
  const { parts, unowned, notes } = sketch;
  const variables = [...sketch.variables].filter(([name]) => JSON.stringify(spec).includes(`{"$env":"${name}"}`));
  return { spec, lock: lockOf(live, spec), parts, unowned, variables: Object.fromEntries(variables), notes };
}

function refuseHawsers({ cluster: { name, arn, tags } }: Snapshot): void {
  if (tags?.[CLUSTER_TAG] === undefined) return;
  const cure = "Use that spec, which needs no state, or run `hawser release` with it.";
  const lost = `If it is lost, first run: aws eks untag-resource --resource-arn ${arn} --tag-keys ${CLUSTER_TAG}`;
  throw new HawserError("operation", `A spec of Hawser's owns ${name} already. ${cure}\n${lost}`);
}

/** The first plan adds the images, from the groups that it adopts. */
function lockOf({ cluster, addons }: Snapshot, spec: ClusterSpec): Lock {
  const kubernetes = answered(cluster.version, "the cluster's version");
  const versions = addons
    .filter(({ addonName = "" }) => spec.addons?.[addonName])
    .map(({ addonName, addonVersion: version }) => [addonName, { version, choice: "default", kubernetes }]);
  const takes = (["storage", "charts"] as const).flatMap((section) =>
    Object.keys(spec[section] ?? {}).map((key) => `${section}.${key}`),
  );
  return {
    kubernetes,
    addons: Object.fromEntries(versions),
    importing: { created: answered(cluster.createdAt, "the time of the cluster's creation").toISOString(), takes },
  };
}
