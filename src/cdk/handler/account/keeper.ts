// A cluster can have one add-on of a name, one entry for a principal and one association for a ServiceAccount. When
// the logical id of such a thing changes, CloudFormation makes the second before it deletes the first, and that deletion
// would hit the second. So CloudFormation retains them, and a keeper, whose own id follows from the thing, deletes them.

import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import {
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  CreatePodIdentityAssociationCommand,
  DeleteAccessEntryCommand,
  DeletePodIdentityAssociationCommand,
  DescribeAccessEntryCommand,
  DescribeNodegroupCommand,
  type EKSClient,
  ListNodegroupsCommand,
  ListPodIdentityAssociationsCommand,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { unlessNotFound } from "../../../clients/aws/errors.ts";
import { allPages } from "../../../clients/aws/pages.ts";
import { clusterTag } from "../../../eks/tags.ts";
import { HOLDER_TAG, type KeeperProperties, NODE_ROLE_TAG } from "../../../values/custom-resource.ts";
import { HawserError } from "../../../values/failure.ts";
import { deleteAddon, describeAddon } from "./addon-version.ts";
import type { AccountRequest } from "./request.ts";

type Of<Kind> = Extract<KeeperProperties, { Kind: Kind }>;

interface Thing {
  readonly name: string;
  exists(): Promise<boolean>;
  remove(): Promise<unknown>;
  /** Makes it as the properties describe it, whether or not it is there. */
  restore(): Promise<unknown>;
}

export async function keeper(request: AccountRequest<KeeperProperties>): Promise<undefined> {
  const { type, properties, old, eks, stack, signal } = request;
  const isHeld = properties.LogicalId !== undefined && (await stack.physicalIdOf(properties.LogicalId)) !== undefined;
  if (properties.Kind === "addon") {
    if (type === "Delete" && !isHeld) await uninstall(eks, properties, signal);
    return;
  }
  const thing = properties.Kind === "entry" ? entry(eks, properties) : association(eks, properties);
  const isShared = properties.Kind === "entry" && (await isUsedByNodes(request, properties));
  const isRenamed = old?.LogicalId !== properties.LogicalId;
  const task = taskOf({ type, isRenamed, isHeld, isShared });
  if (task === "refuse" && (await thing.exists()))
    throw new HawserError("operation", `The cluster already has ${thing.name}. Delete that, or leave this one out.`);
  if (task === "remove" || task === "restore") await thing[task]();
}

interface Standing {
  readonly type: AccountRequest<unknown>["type"];
  /** The keeper is told of another logical id than before. */
  readonly isRenamed: boolean;
  /** The stack has made the resource of that id, and still has it. */
  readonly isHeld: boolean;
  /** Nodes use the thing. */
  readonly isShared: boolean;
}

/** After `remove` on anything but a deletion, CloudFormation makes the thing anew within seconds. */
export function taskOf({ type, isRenamed, isHeld, isShared }: Standing): "none" | "remove" | "restore" | "refuse" {
  // An id that the stack still has is the old one, so this is the rollback of a rename.
  if (type === "Update") return !isRenamed ? "none" : isHeld ? "restore" : "remove";
  if (isHeld) return "none";
  if (type === "Delete") return isShared ? "restore" : "remove";
  // Its own resource would fail next, and the rollback would then delete what is somebody else's.
  return isShared ? "remove" : "refuse";
}

/** A stack's own groups go before its keeper, and come after it. */
async function isUsedByNodes({ eks, settings }: AccountRequest<unknown>, entry: Of<"entry">): Promise<boolean> {
  const { ClusterName: clusterName, PrincipalArn, Type } = entry;
  if (Type === undefined) return false;
  const tags = Object.entries({ ...clusterTag(clusterName), [NODE_ROLE_TAG]: PrincipalArn });
  const Filters = tags.map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
  const autoScaling = new AutoScalingClient(settings);
  const groups = await allPages(
    (NextToken) => autoScaling.send(new DescribeAutoScalingGroupsCommand({ Filters, NextToken })),
    (page) => page.AutoScalingGroups,
  );
  if (groups.length > 0) return true;
  const listed = allPages(
    (nextToken) => eks.send(new ListNodegroupsCommand({ clusterName, nextToken })),
    (page) => page.nodegroups,
  );
  for (const nodegroupName of (await unlessNotFound(listed)) ?? []) {
    const found = await unlessNotFound(eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName })));
    if (found?.nodegroup?.nodeRole === PrincipalArn) return true;
  }
  return false;
}

/** Unless another stack has asked for the add-on since. */
async function uninstall(eks: EKSClient, addon: Of<"addon">, signal: AbortSignal): Promise<void> {
  const isOurs = (await describeAddon(eks, addon))?.tags?.[HOLDER_TAG] === addon.Holder;
  if (isOurs) await deleteAddon(eks, addon, { preserve: false, signal });
}

function entry(eks: EKSClient, { ClusterName, PrincipalArn, Type, PolicyArn }: Of<"entry">): Thing {
  const key = { clusterName: ClusterName, principalArn: PrincipalArn };
  const exists = async (): Promise<boolean> =>
    (await unlessNotFound(eks.send(new DescribeAccessEntryCommand(key)))) !== undefined;
  return {
    name: `an access entry for ${PrincipalArn}`,
    exists,
    remove: () => unlessNotFound(eks.send(new DeleteAccessEntryCommand(key))),
    restore: async () => {
      if (!(await exists())) await eks.send(new CreateAccessEntryCommand({ ...key, type: Type }));
      const accessScope = { type: "cluster" } as const;
      if (PolicyArn) await eks.send(new AssociateAccessPolicyCommand({ ...key, policyArn: PolicyArn, accessScope }));
    },
  };
}

function association(eks: EKSClient, properties: Of<"association">): Thing {
  const {
    ClusterName: clusterName,
    Namespace: namespace,
    ServiceAccount: serviceAccount,
    RoleArn: roleArn,
  } = properties;
  const key = { clusterName, namespace, serviceAccount };
  const find = async (): Promise<string | undefined> =>
    (await unlessNotFound(eks.send(new ListPodIdentityAssociationsCommand(key))))?.associations?.[0]?.associationId;
  return {
    name: `a Pod Identity association for ${namespace}/${serviceAccount}`,
    exists: async () => (await find()) !== undefined,
    remove: async () => {
      const associationId = await find();
      if (associationId) await eks.send(new DeletePodIdentityAssociationCommand({ clusterName, associationId }));
    },
    restore: async () => {
      const associationId = await find();
      return associationId
        ? eks.send(new UpdatePodIdentityAssociationCommand({ clusterName, associationId, roleArn }))
        : eks.send(new CreatePodIdentityAssociationCommand({ ...key, roleArn }));
    },
  };
}
