import { Resource } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type * as kms from "aws-cdk-lib/aws-kms";
import type { Construct } from "constructs";
import { EBS_DRIVER } from "../eks/addons.ts";
import { ebsClass } from "../eks/storage-classes.ts";
import { needAddon } from "./private/addons.ts";
import { deployedTogether, keyOf, type Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { attachStatements, presetOf } from "./private/roles.ts";
import { applyStorageClass, checkStorage } from "./private/storage-class.ts";
import { checkChoice, checkVolume, checkWhole, refuse } from "./private/validate.ts";
import type { StorageProps } from "./storage-props.ts";

export interface EbsStorageProps extends Omit<StorageProps, "driver"> {
  /**
   * With `existing`, the CSI driver and its role are left to you. With `auto-mode`, EKS makes the volumes, which only
   * its own nodes can mount.
   * @default - "auto-mode" in a `Cluster` that was created in Auto Mode, and else "install"
   */
  readonly driver?: "install" | "existing" | "auto-mode";
  /** @default EbsDeviceVolumeType.GP3 */
  readonly volumeType?: ec2.EbsDeviceVolumeType;
  /** @default - the type's baseline */
  readonly iops?: number;
  /**
   * In MiB a second.
   * @default - the type's baseline
   */
  readonly throughput?: number;
  /** @default "ext4" */
  readonly fsType?: "ext4" | "xfs";
  /**
   * Volumes are always encrypted. The driver's role is allowed to use this key.
   * @default - the account's default key for EBS
   */
  readonly key?: kms.IKey;
}

/** A StorageClass on EBS, with its driver and the driver's role. */
export class EbsStorage extends Resource {
  constructor(scope: Construct, id: string, props: EbsStorageProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    checkStorage(this, link, props, ["install", "existing", "auto-mode"]);
    checkChoice(this, "fsType", props.fsType, ["ext4", "xfs"]);
    checkWhole(this, "iops", props.iops, [100]);
    checkWhole(this, "throughput", props.throughput, [125]);
    checkVolume(this, "", { type: props.volumeType ?? "gp3", iops: props.iops, throughput: props.throughput });
    const { isOurs, hasAutoMode, lacksCoreAddons } = link.traits;
    const { driver = isOurs && hasAutoMode && lacksCoreAddons ? "auto-mode" : "install", key } = props;
    const autoMode = driver === "auto-mode";
    if (autoMode && !hasAutoMode) refuse(this, "driver", driver, "The cluster is not in Auto Mode. Leave it out.");
    const role =
      driver === "install" ? needAddon(this, link, EBS_DRIVER).role : autoMode ? link.traits.role : undefined;
    if (role && key) allowKey(this, link, role, key);
    applyStorageClass(this, link, props, ebsClass({ ...props, name: props.className, key: key?.keyArn, autoMode }));
  }
}

function allowKey(scope: Construct, link: Link, role: iam.IRole, key: kms.IKey): void {
  const onKey = presetOf(scope, link, "ebs-csi", { keys: [key.keyArn] }).filter(({ Resource }) =>
    [Resource].flat().includes(key.keyArn),
  );
  // The cluster's stack cannot refer to a role in a later one.
  const home = link.sharedScope(deployedTogether(scope, link.cluster) ? role : scope);
  const id = `${role === link.traits.role ? "AutoMode" : "Ebs"}Key${keyOf(key.keyArn, key)}`;
  link.once(id, () => attachStatements(home, id, role, onKey));
}
