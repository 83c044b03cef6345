import type { PlannedChange } from "../../clients/engine/engine.ts";
import { nameOfLabel } from "../../render/addresses.ts";

export const KUBERNETES_STEP = "Kubernetes objects";
export const CONTROL_PLANE_STEP = "Control plane";

export function groupStep(name: string): string {
  return `Node group ${name}`;
}

/** The step, in a user's words, that a resource of the root belongs to. */
export function stepOf({ type, label, address }: Omit<PlannedChange, "action">): string {
  if (address.startsWith("module.")) return "Your own resources";
  if (type === "terraform_data") return label === "gate" ? "What nodes need in Kubernetes" : "Access";
  if (type === "aws_eks_addon") return `Add-on ${nameOfLabel(label)}`;
  if (/^aws_(eks_node_group|autoscaling_group)/.test(type)) return groupStep(nameOfLabel(label));
  if (type === "aws_launch_template") return "Launch templates";
  if (type.startsWith("aws_eks_access")) return "Access";
  if (type.startsWith("aws_efs") || label.startsWith("efs_")) return "Storage";
  if (/openid_connect|pod_identity/.test(type) || label.startsWith("identity_")) return "Identities";
  if (type.startsWith("aws_iam")) return "Roles";
  if (/^aws_(eks_cluster|kms_key|cloudwatch)/.test(type) || label === "api" || label === "brought_nodes")
    return CONTROL_PLANE_STEP;
  return "Network";
}
