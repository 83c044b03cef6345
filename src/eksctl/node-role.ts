import { awsPolicyArn } from "../eks/roles.ts";
import type { Field } from "./field.ts";
import { IMAGE_BUILDER_POLICY, PRESETS } from "./identities.ts";
import type { GroupTarget } from "./node-group.ts";

/** Those of `withAddonPolicies` for which eksctl attaches a policy of AWS's. */
const MANAGED_POLICIES: ReadonlyMap<string, string> = new Map([
  ["imageBuilder", IMAGE_BUILDER_POLICY],
  ["cloudWatch", "CloudWatchAgentServerPolicy"],
]);

export function convertNodeRole(group: Field, target: GroupTarget): void {
  const { draft, keys, partition } = target;
  const iam = group.get("iam");
  draft.set([...keys, "role"], iam.get("instanceRoleARN"));
  draft.set([...keys, "instanceProfile"], iam.get("instanceProfileARN"));
  draft.set([...keys, "permissionsBoundary"], iam.get("instanceRolePermissionsBoundary"));
  for (const policy of iam.get("attachPolicyARNs").items()) draft.add([...keys, "policies"], policy);
  const ssm = group.get("ssh", "enableSsm");
  if (ssm.flag()) draft.add([...keys, "policies"], ssm, awsPolicyArn(partition, "AmazonSSMManagedInstanceCore"));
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

function convertAddonPolicy(name: string, field: Field, { draft, keys, partition }: GroupTarget): void {
  const managed = MANAGED_POLICIES.get(name);
  if (managed) draft.add([...keys, "policies"], field, awsPolicyArn(partition, managed));
  else if (name === "autoScaler") {
    draft.set(["autoscaler"], field, { install: false });
    field.leave("The ServiceAccount kube-system/cluster-autoscaler gets these rights, in place of the nodes.");
  } else {
    const rights = PRESETS.has(name) ? `\`preset: ${PRESETS.get(name)}\`` : "`policies`";
    field.leave(`The nodes do not get these rights. Give the controller an entry in \`identities\`, with ${rights}.`);
  }
}
