import { Resource } from "aws-cdk-lib";
import { type Construct, Dependable, type IConstruct, type IDependable } from "constructs";
import { asApplied } from "../eks/manifests.ts";
import { keyOfObject, placedOffline } from "../values/api-groups.ts";
import type { AnyCluster } from "./any-cluster.ts";
import { applyObjects, MINUTES_TO_WAIT } from "./private/kubernetes-objects.ts";
import { deployedTogether, type Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { canWaitFor, hostsFor, whenDeclared } from "./private/order.ts";
import { checkAsInSpec } from "./private/spec-rules.ts";
import { checkWhole, refuse } from "./private/validate.ts";

export interface ManifestProps {
  readonly cluster: AnyCluster;
  /** Kubernetes objects of any kinds. They stand in the template, so they should hold no secret. */
  readonly objects: ReadonlyArray<Readonly<Record<string, unknown>>>;
  /**
   * For the objects that name none. A namespace that does not exist is created.
   * @default "default"
   */
  readonly namespace?: string;
  /**
   * Whether the deployment waits for the objects' health, or for how many minutes.
   * @default - for 8 minutes, which is the most
   */
  readonly wait?: boolean | number;
  /**
   * Takes over fields that someone else has set, and replaces what cannot be changed in place.
   * @default false
   */
  readonly force?: boolean;
  /**
   * Deletes claims, volumes and CRDs that are in use when they leave the manifest.
   * @default - they stay
   */
  readonly deleteData?: boolean;
  /**
   * What it waits for, in place of the default. With `[]` it can come before nodes.
   * @default - nodes, add-ons and controllers, and this stack's ServiceAccounts and classes
   */
  readonly after?: readonly IDependable[];
}

/** Objects that are applied on the server's side, awaited, and pruned when they leave. It needs no kubectl layer. */
export class Manifest extends Resource {
  constructor(scope: Construct, id: string, props: ManifestProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    const { namespace = "default", wait = true, force, deleteData, after } = props;
    const minutes = wait === true ? MINUTES_TO_WAIT : Number(wait);
    checkWhole(this, "wait", minutes, [0, MINUTES_TO_WAIT]);
    if (!Array.isArray(props.objects) || props.objects.length === 0)
      refuse(this, "objects", props.objects, "Give a list of at least one.");
    checkAsInSpec(this, link, { at: ["manifests", "set"], value: { objects: props.objects, namespace } });
    const objects = props.objects.map(asApplied);
    for (const object of objects.filter(({ kind }) => kind !== "Namespace"))
      link.claim(this, keyOfObject(placedOffline(object, namespace, [])), "List it in only one Manifest.");
    const applied = applyObjects(this, link, { objects, install: { namespace, minutes, force, deleteData } });
    if (after) applied.node.addDependency(...after);
    else whenDeclared(this, () => applied.node.addDependency(...groundOf(this, link)));
  }
}

/** A controller that is starting refuses what its webhooks cover, and it must outlast what it cleans up after. */
function groundOf(manifest: Construct, link: Link): IConstruct[] {
  const parts = link.groundwork.filter(({ part, turn }) => turn !== undefined || deployedTogether(manifest, part));
  const addons = [...link.addons.values()].flatMap(({ created }) => Dependable.of(created).dependencyRoots);
  const rest = [...parts.map(({ part }) => part), ...addons].filter((one) => canWaitFor(manifest, one));
  const profiles = link.capacity.filter(({ selectors, group }) => selectors && canWaitFor(manifest, group));
  return [...hostsFor(manifest, link, { like: "" }), ...profiles.map(({ group }) => group), ...rest];
}
