import type { AssociatedAccessPolicy } from "@aws-sdk/client-eks";
import type { ResourceAttributes, SubjectAccessReviewSpec } from "kubernetes-types/authorization/v1.d.ts";
import type { ClusterRole, PolicyRule } from "kubernetes-types/rbac/v1.d.ts";
import { nameInArn } from "../../values/arn.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { ENTRY_KEY } from "./authenticator.ts";

/** Each access policy's rules, or the built-in ClusterRole that it mirrors. */
export const ACCESS_POLICIES: Readonly<Record<string, string | PolicyRule[]>> = {
  AmazonEKSClusterAdminPolicy: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }],
  AmazonEKSAdminViewPolicy: [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] }],
  AmazonEKSAdminPolicy: "admin",
  AmazonEKSEditPolicy: "edit",
  AmazonEKSViewPolicy: "view",
  AmazonEKSSecretAdminPolicy: [{ apiGroups: [""], resources: ["secrets"], verbs: ["*"] }],
  AmazonEKSSecretReaderPolicy: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get", "list", "watch"] }],
  // What these allow is used only by programs that the sandbox does not run.
  ...{ AmazonEKSAutoNodePolicy: [], AmazonEKSACKPolicy: [], AmazonEKSKROPolicy: [] },
  ...{ AmazonEKSArgoCDPolicy: [], AmazonEKSArgoCDClusterPolicy: [] },
};

/** Whether an access policy allows what RBAC did not. */
export async function authorize(
  { habits }: World,
  cluster: Cluster,
  review: SubjectAccessReviewSpec,
): Promise<boolean> {
  const principalArn = review.extra?.[ENTRY_KEY]?.[0] ?? "";
  const policies = cluster.entries.get(principalArn)?.policies.values() ?? [];
  const attributes = review.resourceAttributes;
  for (const policy of policies) {
    if (habits.isUnderWay("accessEntry", `${cluster.name} ${principalArn} ${policy.policyArn}`)) continue;
    if (!covers(policy, attributes?.namespace)) continue;
    const name = nameInArn(policy.policyArn ?? "");
    if (name === "AmazonEKSClusterAdminPolicy") return true;
    if (attributes && (await rulesOf(cluster, name)).some((rule) => allows(rule, attributes))) return true;
  }
  return false;
}

function covers({ accessScope }: AssociatedAccessPolicy, namespace = ""): boolean {
  const matches = (pattern: string): boolean =>
    pattern.endsWith("*") ? namespace.startsWith(pattern.slice(0, -1)) : namespace === pattern;
  return accessScope?.type === "cluster" || (namespace !== "" && (accessScope?.namespaces ?? []).some(matches));
}

async function rulesOf(cluster: Cluster, policy: string): Promise<PolicyRule[]> {
  const source = ACCESS_POLICIES[policy] ?? [];
  if (typeof source !== "string") return source;
  return (
    (await cluster.plane.admin.request<ClusterRole>("GET", `/apis/rbac.authorization.k8s.io/v1/clusterroles/${source}`))
      .rules ?? []
  );
}

function allows(rule: PolicyRule, { group = "", resource = "", subresource, verb = "" }: ResourceAttributes): boolean {
  const lists = (values: string[] = [], value: string): boolean => values.includes("*") || values.includes(value);
  return (
    lists(rule.apiGroups, group) &&
    lists(rule.verbs, verb) &&
    lists(rule.resources, subresource ? `${resource}/${subresource}` : resource)
  );
}
