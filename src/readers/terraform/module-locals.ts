import { recordOf } from "../json.ts";
import type { Module } from "./resource.ts";

/** What a local is made of. A reference that starts with `?` is used only on a condition. */
type Locals = Readonly<Record<string, readonly string[]>>;

const CONTROL_PLANE_GROUP = ["aws_security_group.cluster.id", "var.security_group_id", "var.cluster_security_group_id"];
const CLUSTER_ROLE = ["aws_iam_role.this.arn", "var.iam_role_arn"];

/**
 * A plan leaves out locals. These are the ones that carry ids in terraform-aws-eks 18 to 21, whose modules are told by
 * the variables that they declare, since a copy may lie anywhere.
 */
const MODULES: ReadonlyArray<{ readonly variables: readonly string[]; readonly locals: Locals }> = [
  {
    variables: ["create_node_security_group", "node_security_group_additional_rules", "self_managed_node_groups"],
    locals: {
      security_group_id: CONTROL_PLANE_GROUP,
      cluster_security_group_id: CONTROL_PLANE_GROUP,
      node_security_group_id: ["aws_security_group.node.id", "var.node_security_group_id"],
      role_arn: CLUSTER_ROLE,
      cluster_role: CLUSTER_ROLE,
    },
  },
  {
    variables: ["create_launch_template", "cluster_primary_security_group_id", "vpc_security_group_ids"],
    locals: {
      security_group_ids: [
        "?var.cluster_primary_security_group_id",
        "var.vpc_security_group_ids",
        "aws_security_group.this.id",
      ],
      network_interfaces: [],
    },
  },
];

export function knownLocal(module: Module, name: string): readonly string[] | undefined {
  const declared = recordOf(module.config.variables);
  const locals = MODULES.find(({ variables }) => variables.every((variable) => variable in declared))?.locals;
  return locals && Object.hasOwn(locals, name) ? locals[name] : undefined;
}
