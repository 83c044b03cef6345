import { Resource } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { type Construct, DependencyGroup } from "constructs";
import type { ICluster } from "../any-cluster.ts";
import type { ClusterAttributes } from "../cluster-props.ts";
import { API_PORT, checkClusterSettings, endpointTraits } from "./cluster-settings.ts";
import { registerCluster } from "./links.ts";
import { checkedVersion, checkText, refuse } from "./validate.ts";

export class ImportedCluster extends Resource implements ICluster {
  readonly clusterName: string;
  readonly clusterArn: string;
  readonly connections: ec2.Connections = new ec2.Connections({ defaultPort: API_PORT });

  constructor(scope: Construct, id: string, attributes: ClusterAttributes) {
    super(scope, id);
    checkAttributes(this, attributes);
    const { clusterName, version, vpc, clusterSecurityGroupId, accessMode = "entries" } = attributes;
    const { clusterCertificateAuthorityData: authority, installedAddons = [] } = attributes;
    this.clusterName = clusterName;
    this.clusterArn = this.stack.formatArn({ service: "eks", resource: "cluster", resourceName: clusterName });
    if (clusterSecurityGroupId) {
      this.connections.addSecurityGroup(
        ec2.SecurityGroup.fromSecurityGroupId(this, "SecurityGroup", clusterSecurityGroupId),
      );
    }
    const { endpoint = vpc && clusterSecurityGroupId ? "private" : "public", publicCidrs } = attributes;
    registerCluster(this, {
      ...endpointTraits({ endpoint, publicCidrs }),
      name: clusterName,
      isOurs: false,
      ipFamily: attributes.ipFamily,
      hasAutoMode: attributes.hasAutoMode,
      version: version === undefined ? undefined : checkedVersion(this, version),
      vpc,
      subnets: attributes.vpcSubnets,
      securityGroupId: clusterSecurityGroupId,
      endpoint: attributes.clusterEndpoint,
      certificateAuthority: authority === undefined ? undefined : () => authority,
      serviceCidr: attributes.serviceCidr,
      oidcProviderArn: () => attributes.oidcProviderArn,
      accessMode,
      takesEntries: accessMode !== "aws-auth",
      handlerRole: attributes.handlerRole,
      proxy: attributes.proxy,
      providedAddon: (name) => (installedAddons.includes(name) ? new DependencyGroup() : undefined),
    });
  }
}

function checkAttributes(scope: Construct, attributes: ClusterAttributes): void {
  const { clusterName, clusterEndpoint, oidcProviderArn, clusterSecurityGroupId } = attributes;
  if (clusterName === undefined) refuse(scope, "clusterName", clusterName, "Give the cluster's name.");
  checkClusterSettings(scope, attributes);
  const forms = [
    ["clusterEndpoint", clusterEndpoint, /^https:\/\/[^\s/]+$/, "Give the URL as EKS returns it, with https://."],
    [
      "oidcProviderArn",
      oidcProviderArn,
      /^arn:.*:oidc-provider\/./,
      "Give the IAM provider's ARN, not the issuer's URL.",
    ],
    ["clusterSecurityGroupId", clusterSecurityGroupId, /^sg-\w+$/, "Give the group's id, which starts with sg-."],
  ] as const;
  for (const [prop, value, form, cure] of forms) if (value !== undefined) checkText(scope, prop, value, form, cure);
}
