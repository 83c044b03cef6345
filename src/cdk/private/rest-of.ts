import { CfnResource } from "aws-cdk-lib";
import { Dependable, type IConstruct, type IDependable } from "constructs";

/**
 * All resources in a construct, those added later too, but for the one behind `referenced`. A reference already
 * orders that one, and template linters object to a `DependsOn` that says it again.
 */
export function restOf(scope: IConstruct, referenced: IConstruct = scope): IDependable {
  const rest = {};
  Dependable.implement(rest, {
    get dependencyRoots(): IConstruct[] {
      return scope.node
        .findAll()
        .filter((child) => CfnResource.isCfnResource(child) && child !== referenced.node.defaultChild);
    },
  });
  return rest;
}
