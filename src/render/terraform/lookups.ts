import type { Design } from "../../design/design.ts";
import type { NewVpc } from "../../design/network.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import { PREFIX_DELEGATION } from "../../eks/instance-types.ts";
import { REFUSED_ZONE_IDS } from "../../eks/zones.ts";
import { nameInArn } from "../../values/arn.ts";
import { referencesIn } from "../../values/placeholder.ts";
import * as at from "../addresses.ts";
import { type Block, block, call, code, declare, type Expression, type Fields, labelled, ref } from "../hcl/tree.ts";
import { cluster, subnetIds, variableName, vpcId } from "./references.ts";

/** A data source, local or variable by its address. The root gets only those that something refers to. */
export type Lookup = readonly [address: string, block: Block];

function source(address: `data.${string}`, attributes: Fields, ...blocks: Block[]): Lookup {
  return [address, declare(address, attributes, ...blocks)];
}

function local(name: string, value: Expression): Lookup {
  return [`local.${name}`, block("locals", { [name]: value })];
}

function variable(name: string, attributes: Fields): Lookup {
  return [`var.${name}`, labelled("variable", name, attributes)];
}

export function lookupsOf(design: Design): Lookup[] {
  const issuerUrl = cluster(design, "identity[0].oidc[0].issuer");
  const profiles = design.groups.flatMap(({ instanceProfile: profile }) =>
    profile && "arn" in profile ? [nameInArn(profile.arn)] : [],
  );
  return [
    ...variables(),
    ...environmentVariables(design),
    source("data.aws_caller_identity.current", {}),
    source(at.EXISTING_CLUSTER, { name: design.name }),
    source("data.aws_vpc.this", { id: vpcId(design) }),
    source(`data.${at.OIDC_PROVIDER}`, { url: issuerUrl }),
    source("data.aws_iam_instance_profile.brought", { for_each: call("toset", profiles), name: code`each.key` }),
    local("issuer", call("trimprefix", issuerUrl, "https://")),
    local("owner", call("format", "spec-%.8s", ref(at.OWNER, "id"))),
    local("caller", callerPrincipal()),
    ...(design.network.brought ? mountSubnets(design) : zones(design.network)),
    ...design.groups.flatMap(groupLookups),
    ...design.addons.map(({ name }) =>
      source(`data.aws_eks_addon_version.${at.label(name)}`, {
        addon_name: name,
        kubernetes_version: design.version,
        most_recent: true,
      }),
    ),
  ];
}

function variables(): Lookup[] {
  return [
    variable("gate", {
      description:
        "Whether to call Hawser before the nodes start. If not, run `hawser apply --only kubernetes` alongside.",
      type: code`bool`,
      default: true,
    }),
    variable("hawser_command", { description: "How to start Hawser.", type: code`list(string)`, default: ["hawser"] }),
    variable("proxy_url", { description: "The proxy's URL, with its password.", type: code`string`, sensitive: true }),
  ];
}

function environmentVariables(design: Design): Lookup[] {
  const named = referencesIn(design).filter(({ kind }) => kind === "env" || kind === "env_toml");
  return [...new Set(named.map(({ name }) => name))].map((name) =>
    variable(variableName({ kind: "env", name }), {
      description: `What the spec takes from the environment variable ${name}.`,
      type: code`string`,
      sensitive: true,
    }),
  );
}

/** The caller's role or user in the form that aws-auth has: lower case, and with no role path. */
function callerPrincipal(): Expression {
  const arn = ref("data.aws_caller_identity.current", "arn");
  return call("lower", call("replace", arn, "/:sts::([0-9]+):assumed-role/([^/]+)/.*/", ":iam::$1:role/$2"));
}

function zones({ zones: locked, zoneCount }: NewVpc): Lookup[] {
  const names = ref("data.aws_availability_zones.usable", "names");
  return [
    source(
      "data.aws_availability_zones.usable",
      { state: "available", exclude_zone_ids: REFUSED_ZONE_IDS },
      block("filter", { name: "zone-type", values: ["availability-zone"] }),
    ),
    local("zones", locked ?? call("slice", names, 0, call("min", zoneCount, call("length", names)))),
  ];
}

/** A zone takes only one mount target, however many of the nodes' subnets lie in it. */
function mountSubnets(design: Design): Lookup[] {
  const lists = design.storage.subnets.map((subnets) => subnetIds(design, subnets));
  const subnets = ref("data.aws_subnet.nodes");
  return [
    source("data.aws_subnet.nodes", { for_each: call("toset", call("flatten", lists)), id: code`each.key` }),
    local("subnets_by_zone", code`{ for id, subnet in ${subnets} : subnet.availability_zone => id... }`),
  ];
}

function groupLookups({ name, image, instanceTypes }: NodeGroup): Lookup[] {
  const types = `data.aws_ec2_instance_type.${at.label(name)}` as const;
  const { addressesPerPrefix, hostPods, cap, largeCap, largeVcpus } = PREFIX_DELEGATION;
  const slots = code`t.maximum_network_interfaces * (t.maximum_ipv4_addresses_per_interface - 1)`;
  const limit = code`min(${slots} * ${addressesPerPrefix} + ${hostPods}, t.default_vcpus > ${largeVcpus} ? ${largeCap} : ${cap})`;
  return [
    source(`data.aws_ssm_parameter.${at.label(name)}`, { name: image.parameters?.id }),
    source(types, {
      for_each: call(
        "toset",
        instanceTypes.map(({ type }) => type),
      ),
      instance_type: code`each.key`,
    }),
    local(`pod_limit_${name}`, code`min([for t in ${ref(types)} : ${limit}]...)`),
  ];
}
