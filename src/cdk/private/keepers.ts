import { CfnDeletionPolicy, type CfnResource, Lazy, Resource, Stack } from "aws-cdk-lib";
import { Construct, type IConstruct } from "constructs";
import type { Kept } from "../../values/custom-resource.ts";
import { askAccount } from "./account-resources.ts";
import { type Link, shortHash } from "./link.ts";

const RIGHTS = { addon: "Addons", entry: "Entries", association: "Associations" } as const;

/**
 * Deletes a thing in CloudFormation's place, and hands it on when its resource is renamed. `subject` tells the thing
 * from others of its kind, whatever the constructs are called. `resource` may be made later, and in another stack.
 */
export function keeperOf(
  user: Construct,
  link: Link,
  { subject, kept, resource }: { subject: unknown; kept: Kept; resource: () => CfnResource | undefined },
): Construct {
  const stack = Stack.of(user);
  const scope = new Construct(link.sharedScope(user), `Keeper${shortHash([kept.Kind, stack.resolve(subject)])}`);
  const LogicalId = Lazy.uncachedString({
    produce: () => (resource()?.stack === stack ? resource()?.logicalId : undefined),
  });
  const properties = { ...kept, ClusterName: link.traits.name, LogicalId };
  const keeper = askAccount(scope, link, { name: "Keeper", rights: RIGHTS[kept.Kind], properties });
  keeper.node.addDependency(link.ready);
  return keeper;
}

/** A replacement still deletes the old thing, since that is another one. */
export function leaveToKeeper(resource: CfnResource, keeper: Construct | undefined): void {
  resource.cfnOptions.deletionPolicy = CfnDeletionPolicy.RETAIN;
  resource.cfnOptions.updateReplacePolicy = CfnDeletionPolicy.DELETE;
  if (keeper && Stack.of(keeper) === resource.stack) resource.node.addDependency(keeper);
}

/** The same for two imports of one principal, whatever they are called. */
export function identityOf(principal: IConstruct, arn: string): unknown {
  return Resource.isOwnedResource(principal) ? principal.node.path : Stack.of(principal).resolve(arn);
}

export function keepEntry(
  entry: CfnResource,
  link: Link,
  principal: IConstruct,
  kept: Omit<Extract<Kept, { Kind: "entry" }>, "Kind">,
): void {
  const subject = identityOf(principal, kept.PrincipalArn);
  leaveToKeeper(entry, keeperOf(entry, link, { subject, kept: { Kind: "entry", ...kept }, resource: () => entry }));
}
