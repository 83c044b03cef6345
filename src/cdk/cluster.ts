import { CfnOutput, Names, Resource } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { CNI, COREDNS, KUBE_PROXY } from "../eks/addons.ts";
import { CLUSTER_POLICIES, clusterTrust, STS_AUDIENCE } from "../eks/roles.ts";
import type { ICluster } from "./any-cluster.ts";
import type { AddonOptions, ClusterAttributes, ClusterProps } from "./cluster-props.ts";
import { admitAdmin } from "./private/access.ts";
import { needAddons, UNASKED } from "./private/addons.ts";
import { furnishAutoMode } from "./private/auto-mode.ts";
import { certificateAuthorityFor, publishCertificateAuthority } from "./private/certificate-authority.ts";
import { API_PORT, checkClusterSettings, checkNewCluster, endpointTraits } from "./private/cluster-settings.ts";
import { bootstrapsAddons, controlPlane } from "./private/control-plane.ts";
import { ImportedCluster } from "./private/imported-cluster.ts";
import type { Link } from "./private/link.ts";
import { registerCluster } from "./private/links.ts";
import { defaultVpc, tagForLoadBalancers, usualServiceCidr } from "./private/network.ts";
import { attachAwsPolicies, roleTrusting } from "./private/roles.ts";
import { atSynthesis, checkedVersion, refuse, warn } from "./private/validate.ts";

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

/** A control plane, with the add-ons that nodes need. Unless it is in Auto Mode it has no nodes: add them, in any stack. */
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
    this.vpc = props.vpc ?? defaultVpc(this, props);
    checkClusterSettings(this, { ...props, vpc: this.vpc });
    checkNewCluster(this, props);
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
    };
    // Always set for IPv4: nodes must be told the range, and CloudFormation cannot read the one that EKS would pick.
    const serviceCidr =
      props.ipFamily === "ipv6" ? undefined : (props.serviceCidr ?? usualServiceCidr(this.vpc) ?? "172.20.0.0/16");
    const resource = controlPlane(this, props, {
      ...settings,
      serviceCidr,
      vpc: this.vpc,
      role: this.role,
      securityGroups,
    });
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
      serviceCidr: serviceCidr ?? resource.attrKubernetesNetworkConfigServiceIpv6Cidr,
      ipFamily: props.ipFamily,
      hasAutoMode: Boolean(props.autoMode),
      lacksCoreAddons: !bootstrapsAddons(props),
      role: this.role,
      followsZonalShift: props.zonalShift,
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

    furnishAutoMode(this.link, resource, props);
    this.addAddons(props.addons ?? {});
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

  private addAddons(given: NonNullable<ClusterProps["addons"]>): void {
    const { [COREDNS]: dns, ...others } = given;
    const named = Object.entries(others).filter((entry): entry is [string, AddonOptions] => entry[1] !== false);
    for (const [name, options] of Object.entries(others))
      if (options === false) refuse(this, `addons.${name}`, false, "Only coredns can be left out. Remove this.");
    needAddons(this, this.link, { ...Object.fromEntries(named), ...(dns && { [COREDNS]: dns }) });
    const core = {
      [CNI]: {},
      [KUBE_PROXY]: {},
      ...(dns !== false && { [COREDNS]: this.link.traits.lacksCoreAddons ? {} : UNASKED }),
    };
    this.link.onceNeededByNodes(() => needAddons(this, this.link, core));
  }

  private warnOfNoAdmin(): void {
    if (this.hasAdmin) return;
    const problem = "The cluster has no admins, so only the role that CloudFormation deploys with can get in.";
    warn(this, "no-admin", `${problem} Add your own role to admins.`);
  }
}
