import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { AttributeChange } from "../../clients/engine/plan-details.ts";
import type { Project } from "../../project/project.ts";
import { nameOfLabel } from "../../render/addresses.ts";
import type { Path } from "../../spec/source.ts";
import type { Finding } from "../../values/finding.ts";

const PRECIOUS: Readonly<Record<string, string>> = {
  aws_eks_cluster: "the cluster, and all that runs in it",
  aws_efs_file_system: "the file system, and all its data",
  aws_kms_key: "the key, without which nothing that it encrypted can be read",
};

/** The setting behind each attribute that forces a replacement. */
const CAUSES: ReadonlyArray<readonly [attribute: RegExp, path: (project: Project, label: string) => Path]> = [
  [/^region/, () => ["region"]],
  [/^(name|creation_token)$/, () => ["name"]],
  [/^role_arn/, ({ spec }) => (spec.controlPlane?.role || !spec.iam ? ["controlPlane", "role"] : ["iam"])],
  [/^kubernetes_network_config/, () => ["network", "serviceCidr"]],
  [/^vpc_config/, ({ spec }) => ["network", spec.network?.vpc ? "vpc" : "cidr"]],
  [/^encryption_config/, () => ["controlPlane", "secretsKey"]],
  [/^kms_key_id/, (_, label) => ["storage", nameOfLabel(label), "key"]],
];

/** A finding for each cluster, file system or key that the plan would lose without the user's leave. */
export function destructiveFindings(
  project: Project,
  changes: readonly PlannedChange[],
  details: ReadonlyMap<string, readonly AttributeChange[]>,
  allowed: readonly string[],
): Finding[] {
  return changes
    .filter(
      ({ type, action, address }) =>
        type in PRECIOUS && (action === "replace" || action === "delete") && !allowed.includes(address),
    )
    .map(({ type, action, address, label }) => {
      const forcing = (details.get(address) ?? [])
        .filter(({ forcesReplacement }) => forcesReplacement)
        .map(({ name }) => name);
      const [, pathOf] = CAUSES.find(([attribute]) => forcing.some((name) => attribute.test(name))) ?? [];
      const location = project.locate(
        pathOf?.(project, label) ?? (type === "aws_kms_key" ? ["controlPlane", "secretsKey"] : ["name"]),
      );
      const because = forcing.length > 0 ? `, because its ${forcing.join(" and ")} cannot change in place` : "";
      return {
        rule: "destructive-replace",
        severity: "error",
        subject: address,
        message: `This plan would ${action} ${PRECIOUS[type]}${because}.`,
        fix: `Put ${location.address} back as it was or, if you mean it, pass --allow-replace ${address}.`,
        location,
      };
    });
}
