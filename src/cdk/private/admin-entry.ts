import { Stack } from "aws-cdk-lib";
import { CfnAccessEntry } from "aws-cdk-lib/aws-eks";
import type { Construct } from "constructs";
import { ADMIN_POLICY, accessPolicyArn } from "../../eks/access.ts";
import type { Link } from "./link.ts";

export function adminEntry(scope: Construct, link: Link, principalArn: string): void {
  const policyArn = accessPolicyArn(Stack.of(scope).partition, ADMIN_POLICY);
  const entry = new CfnAccessEntry(scope, "Entry", {
    clusterName: link.traits.name,
    principalArn,
    accessPolicies: [{ policyArn, accessScope: { type: "cluster" } }],
  });
  entry.node.addDependency(link.ready);
}
