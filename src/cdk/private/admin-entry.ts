import { Stack } from "aws-cdk-lib";
import { CfnAccessEntry } from "aws-cdk-lib/aws-eks";
import type { Construct } from "constructs";
import { ADMIN_POLICY, accessPolicyArn } from "../../eks/access.ts";
import type { Link } from "./link.ts";

export function adminEntry(scope: Construct, link: Link, principalArn: string): CfnAccessEntry {
  const entry = new CfnAccessEntry(scope, "Entry", {
    clusterName: link.traits.name,
    principalArn,
    accessPolicies: [{ policyArn: adminPolicyArn(scope), accessScope: { type: "cluster" } }],
  });
  entry.node.addDependency(link.ready);
  return entry;
}

export function adminPolicyArn(scope: Construct): string {
  return accessPolicyArn(Stack.of(scope).partition, ADMIN_POLICY);
}
