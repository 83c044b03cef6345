import { CfnOutput, Names, RemovalPolicy, Resource } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import { CfnCluster } from "aws-cdk-lib/aws-eks";
import * as iam from "aws-cdk-lib/aws-iam";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import type { Construct } from "constructs";
import { AUTHENTICATION_MODES } from "../eks/access.ts";
import { CNI, KUBE_PROXY } from "../eks/addons.ts";
import { CLUSTER_POLICIES, clusterTrust, STS_AUDIENCE } from "../eks/roles.ts";
import type { ClusterAttributes, ClusterProps, ICluster } from "./cluster-props.ts";
import { admitAdmin } from "./private/access.ts";
import { needAddons } from "./private/addons.ts";
import { certificateAuthorityFor, publishCertificateAuthority } from "./private/certificate-authority.ts";
import { API_PORT, checkClusterSettings, endpointTraits } from "./private/cluster-settings.ts";
import { ImportedCluster } from "./private/imported-cluster.ts";
import type { Link } from "./private/link.ts";
import { registerCluster } from "./private/links.ts";
import { checkTwoZones, defaultVpc, tagForLoadBalancers, usualServiceCidr } from "./private/network.ts";
import { restOf } from "./private/rest-of.ts";
import { attachAwsPolicies, roleTrusting } from "./private/roles.ts";
import { atSynthesis, checkedVersion, warn } from "./private/validate.ts";

/** Never raise it: that would upgrade every cluster that names no version. */
const DEFAULT_VERSION = "1.36";

function defaultVersion(cluster: Construct): string {
  const fact = `No version is given, so the cluster stays on ${DEFAULT_VERSION}, which costs six times as much once its standard support ends.`;
  warn(
    cluster,
    "no-version",
    `${fact} Write version: "${DEFAULT_VERSION}", which changes nothing, and raise it in time.`,
  );
  return DEFAULT_VERSION;
}

/** A control plane, with the add-ons that nodes need. It has no nodes: add `Nodes`, in any stack. */
export class Cluster extends Resource implements ICluster {
  static fromAttributes(scope: Construct, id: string, attributes: ClusterAttributes): ICluster {
    return new ImportedCluster(scope, id, attributes);
  }

  readonly clusterName: string;
  readonly clusterArn: string;
  readonly vpc: ec2.IVpc;
  /** The control plane's role. */
  readonly role: iam.IRole;
  /** Who may reach the private endpoint, besides the nodes. Its default port is 443. */
  readonly connections: ec2.Connections;
  private readonly link: Link;
  private hasAdmin = false;

  constructor(scope: Construct, id: string, props: ClusterProps = {}) {
    super(scope, id);
    this.vpc = props.vpc ?? defaultVpc(this);
    checkClusterSettings(this, { ...props, vpc: this.vpc });
    this.role = props.role ?? roleTrusting(this, "Role", clusterTrust());
    attachAwsPolicies(this.role, CLUSTER_POLICIES);
    const securityGroups = props.securityGroups ?? [new ec2.SecurityGroup(this, "SecurityGroup", { vpc: this.vpc })];
    this.connections = new ec2.Connections({ securityGroups: [...securityGroups], defaultPort: API_PORT });
    tagForLoadBalancers(this.vpc);

    const settings = {
      name:
        props.clusterName ??
        Names.uniqueResourceName(this, { maxLength: 63, separator: "-", allowedSpecialCharacters: "-" }),
      version: checkedVersion(this, props.version ?? defaultVersion(this)),
      // Always set: nodes must be told the range, and CloudFormation cannot read the one that EKS would pick.
      serviceCidr: props.serviceCidr ?? usualServiceCidr(this.vpc) ?? "172.20.0.0/16",
    };
    const resource = this.createControlPlane(props, settings);
    this.clusterName = resource.ref;
    this.clusterArn = resource.attrArn;
    const provider = new iam.CfnOIDCProvider(this, "OidcProvider", {
      url: resource.attrOpenIdConnectIssuerUrl,
      clientIdList: [STS_AUDIENCE],
    });
    // Published whether or not it is read, so that a new node stack adds no resource here.
    publishCertificateAuthority(this, resource.attrCertificateAuthorityData);
    this.link = registerCluster(this, {
      ...settings,
      ...endpointTraits(props),
      isOurs: true,
      vpc: this.vpc,
      subnets: props.vpcSubnets,
      securityGroupId: resource.attrClusterSecurityGroupId,
      endpoint: resource.attrEndpoint,
      certificateAuthority: certificateAuthorityFor(this, resource.attrCertificateAuthorityData),
      oidcProviderArn: () => provider.ref,
      accessMode: props.accessMode ?? "entries",
      takesEntries: true,
      proxy: props.proxy,
    });
    this.link.ready.add(resource);

    needAddons(this, this.link, { [CNI]: {}, [KUBE_PROXY]: {}, ...props.addons });
    for (const admin of props.admins ?? []) this.addAdmin(admin);
    atSynthesis(this, () => this.warnOfNoAdmin());
    new CfnOutput(this, "KubeconfigCommand", {
      value: `aws eks update-kubeconfig --name ${this.clusterName} --region ${this.stack.region}`,
    });
  }

  /** The same as listing it in `admins`. */
  addAdmin(admin: iam.IRole | iam.IUser): void {
    admitAdmin(this.link, admin);
    this.hasAdmin = true;
  }

  private createControlPlane(
    props: ClusterProps,
    settings: Record<"name" | "version" | "serviceCidr", string>,
  ): CfnCluster {
    const subnets = this.vpc.selectSubnets(props.vpcSubnets);
    checkTwoZones(this, subnets);
    const { secretsKey, logs, accessMode = "entries" } = props;
    secretsKey?.grant(this.role, "kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:ListGrants");
    const logTypes = logs ? (logs.types ?? ["api", "audit", "authenticator"]) : [];
    const resource = new CfnCluster(this, "Resource", {
      name: settings.name,
      version: settings.version,
      roleArn: this.role.roleArn,
      accessConfig: {
        // With CONFIG_MAP only CloudFormation's own role could write the map, and no function can act as that role.
        authenticationMode: AUTHENTICATION_MODES[accessMode === "entries" ? "entries" : "both"],
        bootstrapClusterCreatorAdminPermissions: true,
      },
      // EKS then installs CoreDNS and waits for nothing, so DNS belongs to no node stack and holds up none.
      bootstrapSelfManagedAddons: true,
      kubernetesNetworkConfig: { serviceIpv4Cidr: settings.serviceCidr },
      resourcesVpcConfig: {
        subnetIds: subnets.subnetIds,
        securityGroupIds: this.connections.securityGroups.map((group) => group.securityGroupId),
        endpointPrivateAccess: props.endpoint !== "public",
        endpointPublicAccess: props.endpoint !== "private",
        publicAccessCidrs: props.publicCidrs && [...props.publicCidrs],
      },
      encryptionConfig: secretsKey && [{ provider: { keyArn: secretsKey.keyArn } }],
      logging: logs && { clusterLogging: { enabledTypes: logTypes.map((type) => ({ type })) } },
    });
    resource.node.addDependency(restOf(this.role));
    if (logs) resource.node.addDependency(this.createLogGroup(settings.name, logs.retention));
    return resource;
  }

  /** Made first, or EKS makes one that never expires. */
  private createLogGroup(clusterName: string, retention = RetentionDays.THREE_MONTHS): LogGroup {
    const logGroupName = `/aws/eks/${clusterName}/cluster`;
    return new LogGroup(this, "Logs", { logGroupName, retention, removalPolicy: RemovalPolicy.DESTROY });
  }

  private warnOfNoAdmin(): void {
    if (this.hasAdmin) return;
    const problem = "The cluster has no admins, so only the role that CloudFormation deploys with can get in.";
    warn(this, "no-admin", `${problem} Add your own role to admins.`);
  }
}
