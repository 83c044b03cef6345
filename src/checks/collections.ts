import type { Facts } from "../facts/index.ts";

/** How a finding calls the things of each listing that can be unreadable. */
export const THINGS = {
  accessEntries: "access entries",
  addons: "add-ons",
  awsAuth: "the rows of aws-auth",
  balancers: "Services and Ingresses",
  capabilities: "capabilities",
  disruptionBudgets: "disruption budgets",
  fargateProfiles: "Fargate profiles",
  ingresses: "Ingresses",
  leftovers: "what the cluster made in its VPC",
  nodeClaims: "NodeClaims",
  nodeGroups: "node groups",
  nodePools: "node pools",
  nodes: "nodes",
  podIdentities: "Pod Identity associations",
  pods: "pods",
  proxyConfigMaps: "ConfigMaps",
  references: "the roles, subnets and security groups in use",
  roles: "roles",
  serviceAccounts: "ServiceAccounts",
  storageClasses: "StorageClasses",
  volumes: "volumes",
  webhooks: "webhooks",
  workloads: "workloads",
} as const satisfies Partial<Record<keyof Facts, string>>;

export type Collection = keyof typeof THINGS;
