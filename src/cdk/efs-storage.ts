import { type RemovalPolicy, Resource, Size } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as efs from "aws-cdk-lib/aws-efs";
import type * as kms from "aws-cdk-lib/aws-kms";
import type { Construct } from "constructs";
import { EFS_DRIVER } from "../eks/addons.ts";
import { efsClass, NFS_PORT } from "../eks/storage-classes.ts";
import { needAddon } from "./private/addons.ts";
import { keyOf, type Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { applyStorageClass, checkStorage } from "./private/storage-class.ts";
import { checkChoice, checkText, checkUnused, checkWhole } from "./private/validate.ts";
import type { StorageProps } from "./storage-props.ts";

export interface EfsStorageProps extends StorageProps {
  /**
   * It must have a mount target in each zone of the nodes, and admit clients without IAM. Its security groups are
   * opened to the nodes.
   * @default - a new, encrypted file system
   */
  readonly fileSystem?: efs.IFileSystem;
  /**
   * One of these in each zone gets a mount target.
   * @default - the VPC's private subnets
   */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * A mode, or the MiB a second to provision.
   * @default "elastic"
   */
  readonly throughput?: "elastic" | "bursting" | number;
  /** @default - the key that AWS manages for EFS */
  readonly key?: kms.IKey;
  /**
   * What happens to the file system when the construct is removed.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * The mode of each volume's directory, in octal.
   * @default "700"
   */
  readonly directoryPerms?: string;
  /**
   * The user that every pod acts as on a volume.
   * @default - another for each volume
   */
  readonly uid?: number;
  /** @default - another for each volume */
  readonly gid?: number;
  /**
   * The directory that holds the volumes.
   * @default "/"
   */
  readonly basePath?: string;
}

/** A StorageClass on EFS, with its file system, mount targets, NFS rule, driver and the driver's role. */
export class EfsStorage extends Resource {
  readonly fileSystem: efs.IFileSystem;

  constructor(scope: Construct, id: string, props: EfsStorageProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    checkStorage(this, link, props);
    checkEfs(this, props);
    this.fileSystem = props.fileSystem ?? newFileSystem(this, link, props);
    admitNodes(this, link, this.fileSystem);
    if (props.driver !== "existing") needAddon(this, link, EFS_DRIVER);
    const storageClass = efsClass({ ...props, name: props.className, fileSystemId: this.fileSystem.fileSystemId });
    applyStorageClass(this, link, props, storageClass).node.addDependency(this.fileSystem.mountTargetsAvailable);
  }
}

function checkEfs(scope: Construct, props: EfsStorageProps): void {
  if (props.fileSystem)
    checkUnused(scope, props, ["vpcSubnets", "throughput", "key", "removalPolicy"], "fileSystem is given");
  if (typeof props.throughput === "number") checkWhole(scope, "throughput", props.throughput, [1]);
  else checkChoice(scope, "throughput", props.throughput, ["elastic", "bursting"]);
  checkText(
    scope,
    "directoryPerms",
    props.directoryPerms ?? "700",
    /^[0-7]{3,4}$/,
    'Give octal digits as a string, such as "750".',
  );
  checkText(scope, "basePath", props.basePath ?? "/", /^\//, "Start it with a slash.");
  checkWhole(scope, "uid", props.uid, [0]);
  checkWhole(scope, "gid", props.gid, [0]);
}

function newFileSystem(scope: Construct, link: Link, props: EfsStorageProps): efs.FileSystem {
  const { throughput = "elastic" } = props;
  const mode = throughput === "elastic" ? efs.ThroughputMode.ELASTIC : efs.ThroughputMode.BURSTING;
  return new efs.FileSystem(scope, "FileSystem", {
    vpc: link.need(scope, "vpc", link.traits.vpc),
    vpcSubnets: { ...props.vpcSubnets, onePerAz: true },
    encrypted: true,
    kmsKey: props.key,
    removalPolicy: props.removalPolicy,
    // The driver mounts without IAM, which the CDK's default policy would refuse. The security group is the gate.
    allowAnonymousAccess: true,
    ...(typeof throughput === "number"
      ? { throughputMode: efs.ThroughputMode.PROVISIONED, provisionedThroughputPerSecond: Size.mebibytes(throughput) }
      : { throughputMode: mode }),
  });
}

/** Every node carries the group that EKS makes, so one rule serves the nodes of all stacks, and later ones too. */
function admitNodes(scope: Construct, link: Link, fileSystem: efs.IFileSystem): void {
  for (const group of fileSystem.connections.securityGroups) {
    const id = `Nfs${keyOf(group.securityGroupId, group)}`;
    // EC2 refuses the same rule twice, so classes that share a file system share it.
    link.once(
      id,
      () =>
        new ec2.CfnSecurityGroupIngress(link.sharedScope(scope), id, {
          description: "NFS from the cluster's nodes",
          groupId: group.securityGroupId,
          sourceSecurityGroupId: link.need(scope, "clusterSecurityGroupId", link.traits.securityGroupId),
          ipProtocol: "tcp",
          fromPort: NFS_PORT,
          toPort: NFS_PORT,
        }),
    );
  }
}
