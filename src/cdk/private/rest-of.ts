import { CfnResource } from "aws-cdk-lib";
import { Dependable, type IConstruct, type IDependable } from "constructs";

/**
 * All resources in a construct, those added later too, but for those behind `referenced`. A reference already
 * orders those, and template linters object to a `DependsOn` that says it again.
 */
export function restOf(scope: IConstruct, ...referenced: ReadonlyArray<IConstruct | undefined>): IDependable {
  const mainOnes = (): unknown[] => [scope, ...referenced].map((one) => one?.node.defaultChild);
  const rest = {};
  Dependable.implement(rest, {
    get dependencyRoots(): IConstruct[] {
      return scope.node.findAll().filter((child) => CfnResource.isCfnResource(child) && !mainOnes().includes(child));
    },
  });
  return rest;
}
