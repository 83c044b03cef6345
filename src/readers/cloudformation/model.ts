import { type Listing, type Ordered, type Thing, type Unknown, unknown } from "../../facts/index.ts";
import { type Json, recordOf } from "../json.ts";
import { isCustom, markOf, REF } from "./attributes.ts";
import { Evaluator } from "./evaluator.ts";
import { orderOf } from "./order.ts";
import { type Deployment, NESTED_STACK, type Resource, type Stack } from "./stacks.ts";
import { isFromOutside } from "./values.ts";

/** A resource that will exist, with its properties evaluated. */
export interface Item {
  readonly resource: Resource;
  readonly properties: Json;
  /** The result of `Ref`. */
  readonly ref: string;
  readonly attribute: (name: string) => string;
}

/** The custom resources whose effect on a cluster is read, or which have none. */
const UNDERSTOOD =
  /^Custom::(Hawser|AWSCDK|VpcRestrictDefaultSG|LogRetention|S3AutoDeleteObjects|ECRAutoDeleteImages|CDKBucketDeployment|CrossRegionExport)/;

export function isUnderstood({ type }: Resource): boolean {
  return UNDERSTOOD.test(type);
}

export const NOT_IN_TEMPLATES = "The templates do not show what is made outside them.";

/** The resources of stacks that are deployed together. */
export class Model {
  readonly deployment: Deployment;
  readonly items: readonly Item[];
  /** Why the stacks may make more than can be seen, if they may. */
  readonly doubt: Unknown | undefined;
  readonly #evaluator: Evaluator;
  readonly #finishedBefore: (resource: Resource) => Set<Resource>;

  constructor(deployment: Deployment) {
    const evaluator = new Evaluator(deployment.stacks);
    // The CDK's metadata changes nothing, and has a condition on the region that would put all else in doubt.
    const resources = deployment.stacks
      .flatMap((stack) => [...stack.resources.values()])
      .filter(({ type }) => type !== "AWS::CDK::Metadata");
    this.deployment = deployment;
    this.#evaluator = evaluator;
    this.items = resources
      .filter((resource) => evaluator.exists(resource))
      .map((resource) => itemOf(evaluator, resource));
    this.doubt = doubtOf(deployment.stacks, this.items, evaluator.doubted);
    this.#finishedBefore = orderOf(deployment.stacks, evaluator.imports);
  }

  /** An attribute of the resource beside its properties, such as `UpdatePolicy`. */
  setting({ resource }: Item, name: string): unknown {
    return this.#evaluator.evaluate(resource.stack, resource.declaration[name]);
  }

  ofType(...types: readonly string[]): Item[] {
    return this.items.filter(({ resource }) => types.includes(resource.type));
  }

  /** The resources of a type whose property names this thing. They are all of them unless one names an outside thing. */
  attached(type: string, property: string, id: string): Listing<Item> {
    const candidates = this.ofType(type);
    const items = candidates.filter(({ properties }) => [properties[property]].flat().includes(id));
    return this.listing(
      items,
      candidates.every(({ properties }) => !isFromOutside(properties[property])) || NOT_IN_TEMPLATES,
    );
  }

  /** `isWhole` is true, or the reason why there may be more. */
  listing<T>(items: readonly T[], isWhole: true | string | Unknown = true): Listing<T> {
    const complete = typeof isWhole === "string" ? unknown(isWhole) : isWhole;
    return { items, complete: this.doubt ?? complete };
  }

  thing({ resource, ref }: Item, id: string = ref): Thing {
    return { id, stage: "planned", location: resource.location };
  }

  /** Its id is its resource's mark, and so are those of the things that it waits for. */
  ordered(item: Item): Ordered {
    const waitsFor = this.awaited(item, (resource) =>
      /EKS|AutoScalingGroup|Hawser/.test(resource.type) ? markOf(resource) : undefined,
    );
    return { ...this.thing(item, markOf(item.resource)), waitsFor };
  }

  /** The ids of what is finished before a resource starts. */
  awaited({ resource }: Item, idOf: (earlier: Resource) => string | undefined): Listing<string> {
    const { stacks, isWholeApp } = this.deployment;
    const isStated = isWholeApp || stacks.filter(({ parent }) => !parent).length === 1;
    return {
      items: [...this.#finishedBefore(resource)].flatMap((earlier) => idOf(earlier) ?? []),
      complete: isStated || unknown("The files do not show in which order their stacks are deployed."),
    };
  }
}

function itemOf(evaluator: Evaluator, resource: Resource): Item {
  const names = Object.keys(recordOf(resource.declaration.Properties));
  const attribute = (name: string): string => String(evaluator.attribute(resource, name));
  const properties = Object.fromEntries(names.map((name) => [name, evaluator.property(resource, name)]));
  return { resource, properties, ref: attribute(REF), attribute };
}

function doubtOf(stacks: readonly Stack[], items: readonly Item[], doubted: ReadonlySet<Stack>): Unknown | undefined {
  const [undecided] = doubted;
  if (undecided)
    return unknown(`${undecided.template.file} has a condition or a function that only CloudFormation can work out.`);
  for (const { resource } of items) {
    const { logicalId, type, nested } = resource;
    if (type === NESTED_STACK && !nested)
      return unknown(`The template of nested stack ${logicalId} is not among the files.`);
    if ((isCustom(resource) || !type.startsWith("AWS::")) && !isUnderstood(resource)) {
      return unknown(`${logicalId} is a ${type}, which may make anything.`);
    }
  }
  const macro = stacks.find(({ template }) =>
    [template.body.Transform ?? []].flat().some((name) => !/^AWS::(Language|Serverless)/.test(String(name))),
  );
  return macro && unknown(`${macro.template.file} uses a macro, which may add anything.`);
}
