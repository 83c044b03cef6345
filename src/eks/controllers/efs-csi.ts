import type { Statement } from "../../iam/policy.ts";
import { resourceTagContext } from "../../iam/request.ts";
import { actions, allow, arns, type PresetScope } from "../presets/scope.ts";
import { type ArnOf, type Call, creating, may, needs } from "./calls.ts";
import type { ControllerWithPreset } from "./controller.ts";

const EFS_TAG = "efs.csi.aws.com/cluster";

export const efsCsi: ControllerWithPreset<"efs-csi"> = {
  name: "efs-csi",
  workload: { name: "efs-csi-controller", namespace: "kube-system", program: /^aws-efs-csi-driver$/ },
  addon: {
    name: "aws-efs-csi-driver",
    order: "after",
    critical: true,
    onEveryNode: true,
    serviceAccount: "kube-system/efs-csi-controller-sa",
    sharesRoleWith: "efs-csi-node-sa",
    proxied: { kind: "Deployment", name: "efs-csi-controller" },
  },
  layout: {
    chart: "aws-efs-csi-driver",
    hasFixedName: true,
    pod: "controller",
    account: "efs-csi-controller-sa",
    variables: ["env"],
  },
  services: ["elasticfilesystem"],
  calls,
  preset: { statements, eksctl: ["efsCSIController", "efs"] },
};

function calls(arn: ArnOf): Call[] {
  const efs = "elasticfilesystem";
  const tags = { "efs.csi.aws.com/cluster": "true" };
  const fileSystem = arn(efs, "file-system/fs-");
  return [
    ...needs(efs, "DescribeAccessPoints DescribeFileSystems", fileSystem),
    ...may(efs, "DescribeMountTargets", fileSystem),
    ...may("ec2", "DescribeAvailabilityZones"),
    ...needs(efs, "CreateAccessPoint", fileSystem, creating(efs, tags)),
    ...needs(efs, "TagResource", fileSystem, creating(efs, tags, "CreateAccessPoint")),
    ...needs(efs, "DeleteAccessPoint", arn(efs, "access-point/fsap-"), resourceTagContext(efs, tags)),
  ];
}

function statements(scope: PresetScope): Statement[] {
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
