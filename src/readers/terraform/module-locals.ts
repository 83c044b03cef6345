import { recordOf } from "../json.ts";
import { groupSettingsOf } from "./module-settings.ts";
import type { Module } from "./resource.ts";

/** What a local is made of. A reference that starts with `?` is used only on a condition. */
type Locals = Readonly<Record<string, readonly string[]>>;

const CONTROL_PLANE_GROUP = ["aws_security_group.cluster.id", "var.security_group_id", "var.cluster_security_group_id"];
const PRIMARY_GROUP = "?var.cluster_primary_security_group_id";
const CLUSTER_ROLE = ["aws_iam_role.this.arn", "var.iam_role_arn"];

/**
 * A plan leaves out locals. These are the ones that carry ids in terraform-aws-eks 18 to 21 and terraform-aws-vpc.
 * Modules are told by the variables that they declare, since a copy may lie anywhere.
 */
const MODULES: ReadonlyArray<{ readonly variables: readonly string[]; readonly locals: Locals }> = [
  {
    variables: ["create_node_security_group", "node_security_group_additional_rules", "self_managed_node_groups"],
    locals: {
      // These only turn things on and off.
      create: [],
      create_outposts_local_cluster: [],
      create_node_sg: [],
      create_cluster_sg: [],
      create_security_group: [],
      create_iam_role: [],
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
      security_group_ids: [PRIMARY_GROUP, "var.vpc_security_group_ids", "aws_security_group.this.id"],
      network_interfaces: [],
      create_placement_group: [],
      enable_efa_support: [],
    },
  },
  {
    variables: ["single_nat_gateway", "private_subnets", "intra_subnets"],
    locals: {
      private_route_table_ids: ["aws_route_table.private"],
      public_route_table_ids: ["aws_route_table.public"],
    },
  },
];

export function knownLocal(module: Module, name: string): readonly string[] | undefined {
  const declared = recordOf(module.config.variables);
  const locals = MODULES.find(({ variables }) => variables.every((variable) => variable in declared))?.locals;
  const references = locals && Object.hasOwn(locals, name) ? locals[name] : undefined;
  const settings = groupSettingsOf(module);
  if (!settings || !references?.includes(PRIMARY_GROUP)) return references;
  const others = references.filter((reference) => reference !== PRIMARY_GROUP);
  return settings.attach_cluster_primary_security_group === true ? [PRIMARY_GROUP.slice(1), ...others] : others;
}
