import type { Cluster } from "@aws-sdk/client-eks";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { GROUP_LABEL } from "../../eks/labels.ts";
import { oidcProviderArn } from "../../lookups/existing-cluster.ts";
import { describeGroups } from "../../lookups/live-groups.ts";
import { nameOfLabel } from "../../render/addresses.ts";
import { type Declared, declaredIn } from "../../render/declared.ts";
import type { Adoption } from "../../render/terraform/transient.ts";
import type { Run } from "../run.ts";
import { findInEc2 } from "./find-in-ec2.ts";
import type { Begun } from "./journal.ts";

interface Search {
  readonly aws: Aws;
  readonly begun: Begun;
  readonly declared: Declared;
  readonly idOf: (address: string) => string | undefined;
  readonly cluster: Cluster | undefined;
}

type Finder = (search: Search) => Promise<string | undefined>;

/** Creating one of these twice does no harm. Entries and file systems are adopted whoever made them. */
const HARMLESS: ReadonlySet<string> = new Set([
  "terraform_data",
  "aws_iam_role_policy",
  "aws_iam_role_policy_attachment",
  "aws_autoscaling_group_tag",
  "aws_eks_access_policy_association",
  "aws_eks_access_entry",
  "aws_efs_file_system",
]);

const FINDERS: Readonly<Record<string, Finder>> = {
  aws_eks_cluster: async ({ cluster }) => cluster?.name,
  aws_iam_role: async ({ aws, declared }) =>
    (await unlessNotFound((await aws.iam()).getRole({ RoleName: declared.name })))?.Role?.RoleName,
  aws_iam_instance_profile: async ({ aws, declared }) =>
    (await unlessNotFound((await aws.iam()).getInstanceProfile({ InstanceProfileName: declared.name }))) &&
    declared.name,
  aws_iam_openid_connect_provider: async ({ aws, cluster }) => {
    const arn = cluster && (await oidcProviderArn(aws, cluster));
    return (
      arn &&
      (await unlessNotFound((await aws.iam()).getOpenIDConnectProvider({ OpenIDConnectProviderArn: arn }))) &&
      arn
    );
  },
  aws_launch_template: async ({ aws, declared }) => {
    const found = await unlessNotFound(
      (await aws.ec2()).describeLaunchTemplates({ LaunchTemplateNames: [declared.name ?? ""] }),
    );
    return found?.LaunchTemplates?.[0]?.LaunchTemplateId;
  },
  aws_autoscaling_group: async ({ aws, declared }) =>
    (await describeGroups(aws, [declared.name ?? ""]))[0]?.AutoScalingGroupName,
  aws_eks_addon: async ({ aws, begun, cluster }) => {
    const addonName = nameOfLabel(begun.label);
    const found =
      cluster && (await unlessNotFound((await aws.eks()).describeAddon({ clusterName: cluster.name, addonName })));
    return found && `${cluster?.name}:${addonName}`;
  },
  aws_eks_node_group: findNodeGroup,
  aws_eks_pod_identity_association: async ({ aws, begun, cluster }) => {
    const [, namespace, ...name] = begun.label.split("_");
    const request = { clusterName: cluster?.name, namespace, serviceAccount: name.join(".") };
    const id =
      cluster && (await (await aws.eks()).listPodIdentityAssociations(request)).associations?.[0]?.associationId;
    return id && `${cluster?.name},${id}`;
  },
  aws_efs_mount_target: async ({ aws, begun, idOf }) => {
    const FileSystemId = idOf(`aws_efs_file_system.${begun.label}`) ?? begun.label;
    const found = FileSystemId.startsWith("fs-")
      ? await unlessNotFound((await aws.efs()).describeMountTargets({ FileSystemId }))
      : undefined;
    return found?.MountTargets?.find(({ AvailabilityZoneName }) => AvailabilityZoneName === begun.key)?.MountTargetId;
  },
};

/** Hawser cannot list these, so it can adopt one only if the engine told its id. */
const UNSEARCHABLE: ReadonlySet<string> = new Set(["aws_kms_key", "aws_cloudwatch_log_group"]);

/** What an earlier run created without getting it into the state. */
export async function findOrphans(
  run: Run,
  design: Design,
  state: State,
  cluster: Cluster | undefined,
): Promise<Adoption[]> {
  const journal = run.journal.begun();
  const lost = journal.filter(({ address, type }) => !state.get(address) && !HARMLESS.has(type));
  if (lost.length === 0) return [];
  // A resource is begun only once those that it hangs on are finished, and so have an id in the journal.
  const idOf = (address: string): string | undefined =>
    state.get(address)?.text("id") ?? journal.find((begun) => begun.address === address)?.id;
  const declarations = declaredIn(design);
  const found = await Promise.all(
    lost.map(async (begun) => {
      const address = `${begun.type}.${begun.label}`;
      const declared = declarations.get(address);
      const id = declared && (await find(run, { aws: run.aws, begun, declared, idOf, cluster }));
      return id ? [{ address, key: begun.key, id }] : [];
    }),
  );
  return found.flat();
}

async function find({ aws, project, emit, workspace }: Run, search: Search): Promise<string | undefined> {
  const { begun, declared, idOf, cluster } = search;
  if (UNSEARCHABLE.has(begun.type)) {
    const cure = `If it exists, adopt it with: ${workspace.engine.command} import '${begun.address}' ${declared.name ?? "ID"}`;
    if (!begun.id)
      emit({ type: "note", message: `The last run may have made ${begun.address} outside the state. ${cure}` });
    return begun.id;
  }
  const finder = FINDERS[begun.type];
  if (finder) return finder(search);
  return findInEc2(begun, {
    ec2: await aws.ec2(),
    clusterName: project.spec.name,
    idOf,
    groupOfEks: cluster?.resourcesVpcConfig?.clusterSecurityGroupId,
    nameTag: declared.nameTag(begun.key),
  });
}

async function findNodeGroup({ aws, begun, cluster }: Search): Promise<string | undefined> {
  if (!cluster) return undefined;
  const eks = await aws.eks();
  const clusterName = cluster.name;
  for (const nodegroupName of await allPages(
    (nextToken) => eks.listNodegroups({ clusterName, nextToken }),
    (page) => page.nodegroups,
  )) {
    const { nodegroup } = await eks.describeNodegroup({ clusterName, nodegroupName });
    if (nodegroup?.labels?.[GROUP_LABEL] === nameOfLabel(begun.label) && nodegroup.status !== "DELETING")
      return `${clusterName}:${nodegroupName}`;
  }
  return undefined;
}
