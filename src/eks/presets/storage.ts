import type { Statement } from "../../iam/policy.ts";
import { actions, allow, arns, type PresetScope } from "./scope.ts";

const EFS_TAG = "efs.csi.aws.com/cluster";
const EBS_TAG = "ebs.csi.aws.com/cluster";

export function efsCsi(scope: PresetScope): Statement[] {
  const efs = "elasticfilesystem";
  const resources = arns(scope, efs, "file-system/*", "access-point/*");
  const requested = { StringEquals: { [`aws:RequestTag/${EFS_TAG}`]: "true" } };
  return [
    allow([
      ...actions(efs, "DescribeAccessPoints", "DescribeFileSystems", "DescribeMountTargets"),
      "ec2:DescribeAvailabilityZones",
    ]),
    allow(`${efs}:CreateAccessPoint`, resources, requested),
    // EFS checks the tags of a new access point on their own. Without this, every claim stays Pending.
    allow(`${efs}:TagResource`, resources, {
      StringEquals: { ...requested.StringEquals, [`${efs}:CreateAction`]: "CreateAccessPoint" },
    }),
    allow(`${efs}:DeleteAccessPoint`, resources, { StringEquals: { [`aws:ResourceTag/${EFS_TAG}`]: "true" } }),
  ];
}

export function ebsCsi(scope: PresetScope): Statement[] {
  const volumes = arns(scope, "ec2", "volume/*");
  // A snapshot's ARN names no account.
  const snapshots = arns({ ...scope, account: "" }, "ec2", "snapshot/*");
  const both = [...volumes, ...snapshots];
  const creations = ["CreateVolume", "CreateSnapshot", "CopyVolumes"];
  const changes = [
    "AttachVolume",
    "DetachVolume",
    "ModifyVolume",
    "DeleteVolume",
    "DeleteSnapshot",
    "LockSnapshot",
    "EnableFastSnapshotRestores",
  ];
  const reads = [
    "AvailabilityZones",
    "Instances",
    "InstanceTypes",
    "Snapshots",
    "Volumes",
    "VolumesModifications",
    "VolumeStatus",
  ];
  return [
    allow(actions("ec2", ...reads.map((name) => `Describe${name}`))),
    allow(actions("ec2", ...creations), both, { StringEquals: { [`aws:RequestTag/${EBS_TAG}`]: "true" } }),
    allow("ec2:CreateTags", both, { StringEquals: { "ec2:CreateAction": creations } }),
    // The source of a snapshot, a restore or a copy needs its own allow.
    allow(actions("ec2", ...creations, ...changes, "CreateTags", "DeleteTags"), both, {
      StringEquals: { [`aws:ResourceTag/${EBS_TAG}`]: "true" },
    }),
    allow(actions("ec2", "AttachVolume", "DetachVolume"), arns(scope, "ec2", "instance/*")),
    ...keyUse(scope.keys ?? []),
  ];
}

function keyUse(keys: readonly string[]): Statement[] {
  if (keys.length === 0) return [];
  return [
    allow(
      actions("kms", "Decrypt", "DescribeKey", "GenerateDataKeyWithoutPlaintext", "ReEncryptFrom", "ReEncryptTo"),
      keys,
    ),
    allow("kms:CreateGrant", keys, { Bool: { "kms:GrantIsForAWSResource": "true" } }),
  ];
}
