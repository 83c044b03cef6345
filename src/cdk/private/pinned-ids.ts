import { CfnResource } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { shortHash } from "./link.ts";

/**
 * Gives a construct's resources logical ids that do not follow from its own id, so that a rename changes nothing. Under
 * a new id a release would be installed over itself, and then uninstalled with the old one.
 */
export function pinLogicalIds(construct: IConstruct, name: string, clusterKey: string): void {
  for (const resource of construct.node.findAll().filter(CfnResource.isCfnResource)) {
    const path = [name, ...resource.node.scopes.slice(construct.node.scopes.length).map(({ node }) => node.id)];
    const readable = path.filter((id) => id !== "Resource" && id !== "Default").join("");
    resource.overrideLogicalId(readable.replace(/[^A-Za-z0-9]/g, "").slice(0, 100) + shortHash([clusterKey, ...path]));
  }
}
