import * as ec2 from "aws-cdk-lib/aws-ec2";
import type { IConstruct } from "constructs";
import { ACCESS_MODES } from "../../eks/access.ts";
import { isPrivateRange, PUBLIC_RANGE_CURE, reservedFor } from "../../eks/ranges.ts";
import { parseCidr } from "../../values/cidr.ts";
import type { ClusterProps } from "../cluster-props.ts";
import type { Traits } from "./link.ts";
import { checkServiceCidr } from "./network.ts";
import { checkProxy } from "./proxy.ts";
import { checkAsInSpec } from "./spec-rules.ts";
import { checkChoice, checkText, checkUnused, fail, isSettled, refuse } from "./validate.ts";

export const API_PORT: ec2.Port = ec2.Port.tcp(443);

const LOG_TYPES = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

/** Checks the props of a new cluster, and the attributes of an imported one. */
export function checkClusterSettings(scope: IConstruct, props: ClusterProps): void {
  if (props.clusterName !== undefined) {
    const cure = "Use up to 100 letters, digits, hyphens and underscores, and start with a letter or digit.";
    checkText(scope, "clusterName", props.clusterName, /^[A-Za-z0-9][\w-]{0,99}$/, cure);
  }
  checkChoice(scope, "ipFamily", props.ipFamily, ["ipv4", "ipv6"]);
  checkChoice(scope, "accessMode", props.accessMode, ACCESS_MODES);
  for (const type of props.logs?.types ?? []) checkChoice(scope, "A log type", type, LOG_TYPES);
  checkEndpoint(scope, props);
  checkServiceCidr(scope, props.serviceCidr, props);
  checkProxy(scope, props.proxy);
}

export function checkNewCluster(scope: IConstruct, props: ClusterProps): void {
  const { deletionProtection, support, zonalShift, tier, logs, vpc, ipFamily } = props;
  checkAsInSpec(
    scope,
    { traits: {} },
    { at: ["controlPlane"], value: { deletionProtection, support, zonalShift, tier } },
  );
  checkChoice(scope, "logs.group", logs?.group, ["create", "existing"]);
  if (logs?.group === "existing") checkUnused(scope, logs, ["retention", "removalPolicy"], 'logs.group is "existing"');
  if (vpc) checkUnused(scope, props, ["zones"], "vpc is given");
  if (ipFamily !== "ipv6") return;
  checkUnused(scope, props, ["serviceCidr"], "EKS picks an IPv6 cluster's range");
  const subnets = vpc?.selectSubnets(props.vpcSubnets).subnets.map(({ node }) => node.defaultChild) ?? [];
  if (subnets.some((subnet) => subnet instanceof ec2.CfnSubnet && !subnet.assignIpv6AddressOnCreation))
    fail(scope, `The subnets of ${vpc?.node.path} give no IPv6 address. Set ipProtocol to DUAL_STACK there.`);
}

function checkEndpoint(scope: IConstruct, props: ClusterProps): void {
  const { endpoint, publicCidrs, vpc } = props;
  checkChoice(scope, "endpoint", endpoint, ["both", "private", "public"]);
  if (endpoint === "private") checkUnused(scope, props, ["publicCidrs"], 'endpoint is "private"');
  if (publicCidrs?.length === 0) {
    refuse(
      scope,
      "publicCidrs",
      publicCidrs,
      'EKS takes that to mean anywhere. For nowhere, set endpoint to "private".',
    );
  }
  for (const text of (publicCidrs ?? []).filter(isSettled)) checkPublicRange(scope, text, props.ipFamily);
  if (vpc instanceof ec2.Vpc && !(vpc.dnsSupportEnabled && vpc.dnsHostnamesEnabled)) {
    fail(scope, `${vpc.node.path} has DNS off, so no node could join. Set enableDnsSupport and enableDnsHostnames.`);
  }
}

function checkPublicRange(scope: IConstruct, text: string, ipFamily: ClusterProps["ipFamily"]): void {
  const range = text.includes("/") ? parseCidr(text) : undefined;
  if (range?.family === "ipv6" && ipFamily === "ipv6") return;
  if (range?.family !== "ipv4")
    refuse(scope, "An entry of publicCidrs", text, "Write a range, with /32 after one address.");
  if (isPrivateRange(range))
    refuse(scope, "An entry of publicCidrs", text, "EKS takes no private range there. Use connections.allowFrom.");
  const use = reservedFor(range);
  if (use)
    refuse(scope, "An entry of publicCidrs", text, `EKS takes no range reserved for ${use}. ${PUBLIC_RANGE_CURE}`);
}

export function endpointTraits({ endpoint, publicCidrs }: ClusterProps): Pick<Traits, "privateAccess" | "isOpen"> {
  const admitsAll = publicCidrs?.includes("0.0.0.0/0") ?? true;
  return { privateAccess: endpoint !== "public", isOpen: endpoint !== "private" && admitsAll };
}
