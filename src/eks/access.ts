import { nameInArn } from "../values/arn.ts";
import type { AuthRow } from "../values/wanted-state.ts";

export const ACCESS_MODES = ["entries", "aws-auth", "both"] as const;
export type AccessMode = (typeof ACCESS_MODES)[number];

export const AUTHENTICATION_MODES: Readonly<Record<AccessMode, string>> = {
  "aws-auth": "CONFIG_MAP",
  both: "API_AND_CONFIG_MAP",
  entries: "API",
};

/** A cluster that names no mode is from before access entries. */
export function accessModeOf(authenticationMode: string | undefined): AccessMode {
  return ACCESS_MODES.find((mode) => AUTHENTICATION_MODES[mode] === authenticationMode) ?? "aws-auth";
}

export const ADMIN_POLICY = "AmazonEKSClusterAdminPolicy";
export const ADMIN_GROUP = "system:masters";

export function accessPolicyArn(partition: string, name: string): string {
  return `arn:${partition}:eks::aws:cluster-access-policy/${name}`;
}

/** The types of access entry that let a node in. `EC2` is Auto Mode's. */
export type NodeEntryType = "EC2_LINUX" | "EC2_WINDOWS" | "EC2" | "HYBRID_LINUX";

export const AUTO_NODE_POLICY = "AmazonEKSAutoNodePolicy";

/** A Windows node joins without its further group too, and then no Service or name works on it. */
export function nodeRow(roleArn: string, type: NodeEntryType = "EC2_LINUX"): AuthRow {
  return {
    arn: roleArn,
    username: "system:node:{{EC2PrivateDNSName}}",
    groups: ["system:bootstrappers", "system:nodes", ...(type === "EC2_WINDOWS" ? ["eks:kube-proxy-windows"] : [])],
  };
}

export function fargateRow(roleArn: string): AuthRow {
  const groups = ["system:bootstrappers", "system:nodes", "system:node-proxier"];
  return { arn: roleArn, username: "system:node:{{SessionName}}", groups };
}

export function isRoleArn(arn: string): boolean {
  return arn.includes(":role/");
}

/** A role's name comes with the session's, so that the audit log tells its users apart. */
export function defaultUsername(arn: string): string {
  return isRoleArn(arn) ? `${nameInArn(arn)}:{{SessionName}}` : nameInArn(arn);
}

/** EKS gives an entry of these types its rights itself, and refuses an access policy for it. */
export const TYPES_WITHOUT_POLICIES = ["EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX"];
