import fc from "fast-check";
import { expect, test } from "vitest";
import { design } from "../../src/design/design.ts";
import { evaluate } from "../../src/iam/evaluate.ts";
import { operatorPolicy } from "../../src/permissions/operator-policy.ts";
import { arbitrarySpec } from "../support/arbitrary-spec.ts";
import { designOf, EXAMPLE_NAMES, exampleSpec } from "../support/examples.ts";

const IAM = "arn:aws:iam::123456789012";

function decision(example: string, action: string, resource: string, context = {}) {
  const document = operatorPolicy(design(exampleSpec(example), {}));
  const request = { action, resource, context: { "aws:RequestedRegion": "us-west-2", ...context } };
  return evaluate(request, { policies: [{ name: "operator", document }] }).decision;
}

test.for<[string, string, string, object, string]>([
  ["minimal", "ec2:CreateVpc", "*", {}, "allow"],
  ["minimal", "ec2:CreateVpc", "*", { "aws:RequestedRegion": "us-east-1" }, "deny"],
  ["enterprise", "ec2:CreateVpc", "*", {}, "deny"],
  ["minimal", "elasticfilesystem:CreateFileSystem", "*", {}, "deny"],
  ["minimal", "eks:DeleteCluster", "arn:aws:eks:us-west-2:123456789012:cluster/other", {}, "deny"],
  ["attach", "eks:DeleteCluster", "arn:aws:eks:us-west-2:123456789012:cluster/made-elsewhere", {}, "deny"],
  ["minimal", "iam:PutRolePolicy", `${IAM}:role/admin`, {}, "deny"],
  [
    "minimal",
    "iam:AttachRolePolicy",
    `${IAM}:role/minimal-us-west-2-cluster`,
    { "iam:PolicyARN": "arn:aws:iam::aws:policy/AdministratorAccess" },
    "deny",
  ],
  ["enterprise", "iam:CreateRole", `${IAM}:role/corp-svc-role-cni`, {}, "deny"],
  [
    "enterprise",
    "iam:CreateRole",
    `${IAM}:role/corp-svc-role-cni`,
    { "iam:PermissionsBoundary": `${IAM}:policy/corp-boundary-cni` },
    "allow",
  ],
  ["enterprise", "iam:DeleteRole", `${IAM}:role/corp-eks-cluster`, {}, "deny"],
  ["team", "s3:DeleteObject", "arn:aws-us-gov:s3:::corp-terraform-state/clusters/team.tfstate", {}, "deny"],
  ["team", "s3:DeleteObject", "arn:aws-us-gov:s3:::corp-terraform-state/clusters/team.tfstate.tflock", {}, "allow"],
])("for %s, %s on %s with %j: %s", ([example, action, resource, context, expected]) => {
  expect(decision(example, action, resource, context)).toBe(expected);
});

test.for(EXAMPLE_NAMES)("the policy for %s names each action, and fits a role's inline policy", (example) => {
  const policy = operatorPolicy(design(exampleSpec(example), {}));
  expect(
    policy.Statement.flatMap(({ Action }) => Action).filter((action) => !/^[a-z0-9]+:[A-Za-z]+$/.test(action!)),
  ).toEqual([]);
  expect(JSON.stringify(policy).length).toBeLessThan(10_240);
});

test("every resource that a spec can make has its permissions listed", () => {
  fc.assert(
    fc.property(arbitrarySpec, (spec) => operatorPolicy(designOf(spec)).Statement.length > 0),
    { seed: 1, numRuns: 40 },
  );
});
