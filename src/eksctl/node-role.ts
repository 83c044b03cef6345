import { awsPolicyArn } from "../eks/roles.ts";
import type { Field } from "./field.ts";
import type { GroupTarget } from "./group-target.ts";
import { IMAGE_BUILDER_POLICY, PRESETS } from "./identities.ts";
import { onlyAllows } from "./restrictions.ts";

/** Those of `withAddonPolicies` for which eksctl attaches a policy of AWS's. */
const MANAGED_POLICIES: ReadonlyMap<string, string> = new Map([
  ["imageBuilder", IMAGE_BUILDER_POLICY],
  ["cloudWatch", "CloudWatchAgentServerPolicy"],
]);

export function convertNodeRole(group: Field, target: GroupTarget): void {
  const { draft, keys } = target;
  const iam = group.get("iam");
  const [role, profile] = [iam.get("instanceRoleARN"), iam.get("instanceProfileARN")];
  draft.set([...keys, "instanceProfile"], profile);
  if (profile.isSet) role.leave("The instance profile holds the role.");
  else draft.set([...keys, "role"], role);
  convertInlinePolicy(iam.get("attachPolicy"));
  draft.set([...keys, "permissionsBoundary"], iam.get("instanceRolePermissionsBoundary"));
  for (const policy of iam.get("attachPolicyARNs").items()) draft.add([...keys, "policies"], policy);
  const ssm = group.get("ssh", "enableSsm");
  if (ssm.flag()) attach(ssm, "AmazonSSMManagedInstanceCore", target);
  const switches = iam.get("withAddonPolicies").entries();
  const wanted = switches.filter(([, field]) => field.flag());
  for (const [name, field] of wanted) convertAddonPolicy(name, field, target);

  const hasRightsForPods =
    ["attachPolicyARNs", "instanceRoleARN", "instanceProfileARN"].some((key) => iam.get(key).isSet) ||
    wanted.some(([name]) => MANAGED_POLICIES.has(name));
  const closed = group.get("disablePodIMDS");
  if (!(closed.flag() ?? !hasRightsForPods)) draft.set([...keys, "metadataHopLimit"], closed, 2);
  if (group.get("disableIMDSv1").flag() === false) group.get("disableIMDSv1").leave("Hawser always requires IMDSv2.");
}

function convertInlinePolicy(policy: Field): void {
  if (!policy.isSet) return;
  const reason = "A node role takes no inline policy.";
  if (onlyAllows(policy.get("Statement").value()))
    policy.leave(`${reason} Give its \`statements\` to the identities that need them.`);
  else policy.refuse(`${reason} Put what it denies into a managed policy, and list that in \`attachPolicyARNs\`.`);
}

function attach(field: Field, policy: string, { draft, keys, partition }: GroupTarget): void {
  if (draft.has([...keys, "role"]) || draft.has([...keys, "instanceProfile"]))
    field.leave("Hawser never edits your role.");
  else draft.add([...keys, "policies"], field, awsPolicyArn(partition, policy));
}

function convertAddonPolicy(name: string, field: Field, target: GroupTarget): void {
  const managed = MANAGED_POLICIES.get(name);
  if (managed) attach(field, managed, target);
  else if (name === "autoScaler") {
    target.draft.set(["autoscaler"], field, { install: false });
    field.leave("The ServiceAccount kube-system/cluster-autoscaler gets these rights, in place of the nodes.");
  } else {
    const rights = PRESETS.has(name) ? `\`preset: ${PRESETS.get(name)}\`` : "`policies`";
    field.leave(`The nodes do not get these rights. Give the controller an entry in \`identities\`, with ${rights}.`);
  }
}
