import { awsPolicyArn, CLUSTER_POLICIES, clusterTrust } from "../eks/roles.ts";
import type { Statement } from "../iam/policy.ts";
import { groupsOf } from "../spec/long-forms.ts";
import { hasPlaceholder } from "../values/placeholder.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";
import { regionalName } from "./names.ts";
import { defaultSubnets, type Subnets } from "./network.ts";
import { broughtRole, newRole, type Role } from "./roles.ts";

export interface Logs {
  readonly groupName: string;
  readonly types: readonly string[];
  readonly retentionDays: number;
  readonly key?: string;
}

export interface ControlPlane {
  /** Absent until it is locked: EKS then takes its default. */
  readonly version?: string;
  readonly role: Role;
  readonly subnets: Subnets;
  readonly serviceCidr?: string;
  readonly publicAccess: boolean;
  readonly privateAccess: boolean;
  readonly publicCidrs?: readonly string[];
  /** The name of a new group, or the user's ids. The group that EKS makes, which nodes share, comes on top. */
  readonly securityGroups: { readonly name: string } | readonly string[];
  /** Admitted on 443: by the new group or, since the user's are never edited, by the group that EKS makes. */
  readonly allowFrom: readonly string[];
  /** The groups that the user brings for nodes. The group that EKS makes admits them, as it does its own members. */
  readonly nodeSecurityGroups: readonly string[];
  readonly logs?: Logs;
  /** An ARN, which is a placeholder if the key is a new one. */
  readonly secretsKey?: string;
  readonly makesSecretsKey: boolean;
}

export function designControlPlane(context: Context): ControlPlane {
  const { spec, version } = context;
  const settings = spec.controlPlane ?? {};
  const secretsKey = settings.secretsKey === true ? later("secrets_key") : settings.secretsKey || undefined;
  return {
    version: hasPlaceholder(version) ? undefined : version,
    role: settings.role ? broughtRole(settings.role) : clusterRole(context, secretsKey),
    subnets: defaultSubnets(context),
    serviceCidr: spec.network?.serviceCidr,
    publicAccess: settings.endpoint !== "private",
    privateAccess: settings.endpoint !== "public",
    publicCidrs: settings.publicCidrs,
    securityGroups: settings.securityGroups ?? { name: regionalName(spec.name, "control-plane", 255) },
    allowFrom: settings.allowFrom ?? [],
    nodeSecurityGroups: [...new Set(groupsOf(spec).flatMap(([, group]) => group.securityGroups ?? []))].sort(),
    logs: logsOf(context),
    secretsKey,
    makesSecretsKey: settings.secretsKey === true,
  };
}

function clusterRole(context: Context, secretsKey: string | undefined): Role {
  const keyUse = (key: string): Statement => ({
    Effect: "Allow",
    Action: ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants"],
    Resource: key,
  });
  return newRole(context, {
    purpose: "cluster",
    origin: ["controlPlane"],
    trust: clusterTrust(),
    policies: CLUSTER_POLICIES.map((name) => awsPolicyArn(context.partition, name)),
    statements: secretsKey ? [keyUse(secretsKey)] : [],
  });
}

function logsOf({ spec }: Context): Logs | undefined {
  const logs = spec.controlPlane?.logs;
  if (!logs || logs.types?.length === 0) return undefined;
  const { types = ["api", "audit", "authenticator"], retentionDays = 90, key } = logs;
  return { groupName: `/aws/eks/${spec.name}/cluster`, types, retentionDays, key };
}
