import { type CustomResource, Stack } from "aws-cdk-lib";
import type * as lambda from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { OBJECTS_RESOURCE_TYPE, type ObjectsProperties, type OwnedState } from "../../values/custom-resource.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { ClusterAccess, warnIfIsolated } from "./cluster-access.ts";
import { bundledFunction, servedResource } from "./functions.ts";
import type { Link } from "./link.ts";
import { restOf } from "./rest-of.ts";

/** What is left of the function's time, once the objects are applied. */
export const MINUTES_TO_WAIT = 8;

/** Hands a wanted state to Hawser's reconciler. Each call owns what it lists, and prunes only that. */
export function applyObjects(scope: Construct, link: Link, state: OwnedState): CustomResource {
  const access = ClusterAccess.of(scope, link);
  const server = (access.node.tryFindChild("Function") as lambda.Function | undefined) ?? objectsFunction(access);
  const properties: ObjectsProperties = {
    ClusterName: link.traits.name,
    // As one string, since CloudFormation turns the numbers and booleans in a custom resource's properties into text.
    State: Stack.of(scope).toJsonString(state),
    CaBundle: server.isBoundToVpc ? link.traits.proxy?.caBundle : undefined,
  };
  // Another cluster means another function, and CloudFormation lets no resource change its function.
  const resource = servedResource(scope, `Objects${link.key}`, { server, type: OBJECTS_RESOURCE_TYPE, properties });
  // The function's policy and entry, and so the cluster, must also outlive the resource, for its deletion.
  resource.node.addDependency(restOf(access, server));
  return resource;
}

function objectsFunction(access: ClusterAccess): lambda.Function {
  const { role, network } = access;
  const needs = "eks and, to answer CloudFormation, for s3";
  warnIfIsolated(access, network, { id: "isolated-handler", work: "applies Kubernetes objects", needs });
  const description = "Applies Kubernetes objects for Hawser's constructs";
  return bundledFunction(access, { handler: "handler", description, role, ...network });
}

/** For objects of a controller's own kinds. They are awaited until it has found them sound. */
export function applyOwnSet(scope: Construct, link: Link, objects: readonly KubeObject[]): CustomResource {
  const install = { namespace: "kube-system", minutes: MINUTES_TO_WAIT, own: true };
  return applyObjects(scope, link, { objects, install });
}
