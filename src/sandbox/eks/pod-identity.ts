import { randomBytes } from "node:crypto";
import type { CreatePodIdentityAssociationRequest, PodIdentityAssociation } from "@aws-sdk/client-eks";
import { findPrincipal } from "../account/rights.ts";
import type { View } from "../account/view.ts";
import { inUse, invalidParameter, notFound, notModelled } from "../gateway/errors.ts";
import type { Association, Cluster } from "../model/cluster.ts";
import { type EksRequest, page } from "./request.ts";

type ById = { associationId: string };

function associationOf({ cluster, input }: EksRequest<ById>): Association {
  const association = cluster.associations.get(input.associationId);
  if (!association) throw notFound(`Association not found: ${input.associationId}`);
  return association;
}

function requireTrust(view: View, { roleArn = "", targetRoleArn, policy }: PodIdentityAssociation): string {
  if (targetRoleArn || policy) throw notModelled("target roles and session policies of Pod Identity");
  const role = findPrincipal(view, roleArn);
  if (!role) throw invalidParameter("Role provided in the request does not exist.");
  if (!/pods\.eks\.|"\*"/.test(role.trust ?? ""))
    throw invalidParameter("Trust policy of the role provided is invalid.");
  return roleArn;
}

export function associate(view: View, cluster: Cluster, wanted: PodIdentityAssociation): Association {
  const { namespace = "", serviceAccount = "", ownerArn, tags = {}, disableSessionTags = false } = wanted;
  const other = cluster.associationFor(namespace, serviceAccount);
  if (other) throw inUse(`Association already exists: ${other.associationId}`);
  const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
  const association = {
    ...{ clusterName: cluster.name, namespace, serviceAccount, ownerArn, tags, disableSessionTags, associationId },
    associationArn: cluster.arnOf("podidentityassociation", associationId),
    roleArn: requireTrust(view, wanted),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
  cluster.associations.set(associationId, association);
  return association;
}

export async function createAssociation({
  world,
  cluster,
  input,
}: EksRequest<CreatePodIdentityAssociationRequest>): Promise<object> {
  return { association: associate(await world.moto.view(), cluster, input) };
}

export function listAssociations({
  cluster,
  input,
}: EksRequest<{ namespace?: string; serviceAccount?: string }>): object {
  const summaries = [...cluster.associations.values()]
    .filter(({ namespace }) => (input.namespace ?? namespace) === namespace)
    .filter(({ serviceAccount }) => (input.serviceAccount ?? serviceAccount) === serviceAccount)
    .map(({ roleArn: _role, tags: _tags, ...summary }) => summary);
  return page("associations", summaries, input);
}

export function describeAssociation(request: EksRequest<ById>): object {
  return { association: associationOf(request) };
}

export async function updateAssociation(request: EksRequest<ById & PodIdentityAssociation>): Promise<object> {
  const association = associationOf(request);
  association.roleArn = requireTrust(await request.world.moto.view(), { ...association, ...request.input });
  association.disableSessionTags = request.input.disableSessionTags ?? association.disableSessionTags;
  return { association };
}

export function deleteAssociation(request: EksRequest<ById>): object {
  const association = associationOf(request);
  request.cluster.associations.delete(association.associationId);
  return { association };
}
