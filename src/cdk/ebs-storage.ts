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
import { checkChoice, checkVolume, checkWhole } from "./private/validate.ts";
import type { StorageProps } from "./storage-props.ts";

export interface EbsStorageProps extends StorageProps {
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
    checkStorage(this, link, props);
    checkChoice(this, "fsType", props.fsType, ["ext4", "xfs"]);
    checkWhole(this, "iops", props.iops, [100]);
    checkWhole(this, "throughput", props.throughput, [125]);
    checkVolume(this, "", { type: props.volumeType ?? "gp3", iops: props.iops, throughput: props.throughput });
    const role = props.driver === "existing" ? undefined : needAddon(this, link, EBS_DRIVER).role;
    if (role && props.key) allowKey(this, link, role, props.key);
    applyStorageClass(this, link, props, ebsClass({ ...props, name: props.className, key: props.key?.keyArn }));
  }
}

function allowKey(scope: Construct, link: Link, role: iam.IRole, key: kms.IKey): void {
  const onKey = presetOf(scope, link, "ebs-csi", { keys: [key.keyArn] }).filter(({ Resource }) =>
    [Resource].flat().includes(key.keyArn),
  );
  // The cluster's stack cannot refer to a role in a later one.
  const home = link.sharedScope(deployedTogether(scope, link.cluster) ? role : scope);
  const id = `EbsKey${keyOf(key.keyArn, key)}`;
  link.once(id, () => attachStatements(home, id, role, onKey));
}
