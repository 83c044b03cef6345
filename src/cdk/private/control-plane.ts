import { RemovalPolicy, Stack, Token } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import { CfnCluster } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";
import { AUTHENTICATION_MODES } from "../../eks/access.ts";
import { REGIONS_WITH_REFUSED_ZONE } from "../../eks/zones.ts";
import type { ClusterProps, LogOptions } from "../cluster-props.ts";
import { askAccount } from "./account-resources.ts";
import { autoModeSettings } from "./auto-mode.ts";
import { Commons } from "./link.ts";
import { checkTwoZones } from "./network.ts";
import { restOf } from "./rest-of.ts";

export interface ControlPlaneParts {
  readonly name: string;
  readonly version: string;
  /** Absent for IPv6, where EKS picks it. */
  readonly serviceCidr: string | undefined;
  readonly vpc: ec2.IVpc;
  readonly role: iam.IRole;
  readonly securityGroups: readonly ec2.ISecurityGroup[];
}

/** With it EKS installs CoreDNS and waits for nothing, so DNS holds up no stack. Auto Mode refuses it at creation. */
export function bootstrapsAddons({ bootstrapAddons, autoMode }: ClusterProps): boolean {
  return bootstrapAddons ?? !autoMode;
}

export function controlPlane(scope: Construct, props: ClusterProps, parts: ControlPlaneParts): CfnCluster {
  const { secretsKey, logs, accessMode = "entries", ipFamily } = props;
  secretsKey?.grant(parts.role, "kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants");
  const logTypes = logs ? (logs.types ?? ["api", "audit", "authenticator"]) : [];
  const { elasticLoadBalancing, nodeRole, ...autoMode } = autoModeSettings(scope, props, parts);
  const resource = new CfnCluster(scope, "Resource", {
    name: parts.name,
    version: parts.version,
    roleArn: parts.role.roleArn,
    accessConfig: {
      // With CONFIG_MAP only CloudFormation's own role could write the map, and no function can act as that role.
      authenticationMode: AUTHENTICATION_MODES[accessMode === "entries" ? "entries" : "both"],
      bootstrapClusterCreatorAdminPermissions: true,
    },
    bootstrapSelfManagedAddons: bootstrapsAddons(props),
    kubernetesNetworkConfig: {
      // Even the default would replace the cluster, if it were written where it was not.
      ipFamily: ipFamily === "ipv6" ? ipFamily : undefined,
      serviceIpv4Cidr: parts.serviceCidr,
      elasticLoadBalancing,
    },
    resourcesVpcConfig: {
      subnetIds: subnetIdsOf(scope, props, parts),
      securityGroupIds: parts.securityGroups.map((group) => group.securityGroupId),
      endpointPrivateAccess: props.endpoint !== "public",
      endpointPublicAccess: props.endpoint !== "private",
      publicAccessCidrs: props.publicCidrs && [...props.publicCidrs],
    },
    encryptionConfig: secretsKey && [{ provider: { keyArn: secretsKey.keyArn } }],
    logging: logs && { clusterLogging: { enabledTypes: logTypes.map((type) => ({ type })) } },
    deletionProtection: props.deletionProtection,
    upgradePolicy: props.support && { supportType: props.support.toUpperCase() },
    zonalShiftConfig: props.zonalShift === undefined ? undefined : { enabled: props.zonalShift },
    controlPlaneScalingConfig: props.tier && { tier: props.tier },
    ...autoMode,
  });
  resource.node.addDependency(restOf(parts.role));
  // Its first nodes start with it.
  if (nodeRole) resource.node.addDependency(parts.vpc.selectSubnets(props.vpcSubnets).internetConnectivityEstablished);
  if (logs && logs.group !== "existing") resource.node.addDependency(logGroup(scope, parts.name, logs));
  return resource;
}

/** A new VPC takes zones by name, and which of them EKS refuses differs between accounts. */
function subnetIdsOf(scope: Construct, props: ClusterProps, { vpc, name }: ControlPlaneParts): string[] {
  const selected = vpc.selectSubnets(props.vpcSubnets);
  checkTwoZones(scope, selected);
  const { subnetIds, subnets } = selected;
  if (props.vpc || subnets.length < 3 || !REGIONS_WITH_REFUSED_ZONE.includes(Stack.of(scope).region)) return subnetIds;
  const ZoneIds = subnets.map(({ node }) => (node.defaultChild as ec2.CfnSubnet).attrAvailabilityZoneId);
  const properties = { SubnetIds: subnetIds, ZoneIds };
  const asked = askAccount(scope, new Commons(scope, name), { name: "Subnets", properties });
  return Token.asList(asked.getAtt("SubnetIds"));
}

/** Made first, or EKS makes one that never expires. */
function logGroup(scope: Construct, clusterName: string, options: LogOptions): LogGroup {
  const { retention = RetentionDays.THREE_MONTHS, removalPolicy = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE } = options;
  return new LogGroup(scope, "Logs", { logGroupName: `/aws/eks/${clusterName}/cluster`, retention, removalPolicy });
}
