import { evaluateOnResource } from "../../iam/evaluate.ts";
import { readPolicy } from "../../iam/parse.ts";
import { partitionOf } from "../../values/partition.ts";
import { findPrincipal, permissionsOf } from "./rights.ts";
import { findKey, regionIn, type View } from "./view.ts";

const VOLUME_ACTIONS = ["kms:GenerateDataKeyWithoutPlaintext", "kms:CreateGrant", "kms:Decrypt"];

/** Whether EC2 can encrypt a volume with a key, on behalf of a role. */
export function mayEncryptWith(view: View, region: string, reference: string, roleArn: string): boolean {
  if (reference.endsWith("alias/aws/ebs")) return true;
  const key = findKey(regionIn(view, region), reference);
  if (key?.state !== "Enabled") return false;
  const context = {
    "kms:GrantIsForAWSResource": true,
    "kms:ViaService": `ec2.${region}.${partitionOf(region).dnsSuffix}`,
  };
  const policy = readPolicy("the key policy", key.policy);
  const permissions = permissionsOf(findPrincipal(view, roleArn));
  return VOLUME_ACTIONS.every(
    (action) =>
      evaluateOnResource({ action, resource: key.arn, caller: { arn: roleArn }, context }, policy, permissions)
        .decision === "allow",
  );
}
