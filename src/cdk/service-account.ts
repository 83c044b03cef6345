import { Resource } from "aws-cdk-lib";
import { CfnPodIdentityAssociation } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { POD_IDENTITY_AGENT } from "../eks/addons.ts";
import { PRESET_NAMES, type PresetName } from "../eks/presets.ts";
import { podIdentityTrust } from "../eks/roles.ts";
import { namespaceObjects, serviceAccountObject } from "../eks/service-accounts.ts";
import type { AnyCluster } from "./any-cluster.ts";
import { needAddon } from "./private/addons.ts";
import { keeperOf, leaveToKeeper } from "./private/keepers.ts";
import { applyObjects } from "./private/kubernetes-objects.ts";
import type { Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { checkedReach } from "./private/reach.ts";
import { attachStatements, irsaRole, presetOf, roleTrusting } from "./private/roles.ts";
import { checkChoice, checkNamespace, checkObjectName } from "./private/validate.ts";

export interface ServiceAccountProps {
  readonly cluster: AnyCluster;
  readonly name: string;
  /**
   * It is created if it does not exist.
   * @default "default"
   */
  readonly namespace?: string;
  /**
   * How pods get the role. Pod Identity adds its agent to the cluster.
   * @default "irsa"
   */
  readonly via?: "irsa" | "pod-identity";
  /**
   * The policy of a well-known controller.
   * @default - only what you grant
   */
  readonly preset?: PresetName;
  /**
   * What the preset external-dns or cert-manager may change: domains, hosted zones or their ids, or `"*"` for all.
   * @default - none: these presets need it
   */
  readonly zones?: ReadonlyArray<string | { readonly hostedZoneId: string }>;
  /**
   * What the preset external-secrets may read in Secrets Manager: names such as `shop/*`, not ARNs, or `"*"` for all.
   * @default - none: the preset needs this or `parameters`
   */
  readonly secrets?: readonly string[];
  /**
   * What the preset external-secrets may read in Parameter Store: names such as `/shop/*`, or `"*"` for all.
   * @default - none
   */
  readonly parameters?: readonly string[];
  /**
   * A role that already trusts this ServiceAccount.
   * @default - a new role
   */
  readonly role?: iam.IRole;
  /**
   * Leaves the Kubernetes object to Helm or Argo. With IRSA, annotate it with `eks.amazonaws.com/role-arn` there.
   * @default false
   */
  readonly roleOnly?: boolean;
}

/** A Kubernetes ServiceAccount and the IAM role that its pods get. Grant to it as to any role. */
export class ServiceAccount extends Resource implements iam.IGrantable {
  readonly name: string;
  readonly namespace: string;
  readonly role: iam.IRole;
  readonly grantPrincipal: iam.IPrincipal;

  constructor(scope: Construct, id: string, props: ServiceAccountProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    const { name, namespace = "default", via = "irsa", preset } = props;
    checkObjectName(this, "name", name);
    checkNamespace(this, namespace);
    checkChoice(this, "via", via, ["irsa", "pod-identity"]);
    checkChoice(this, "preset", preset, PRESET_NAMES);
    const reach = checkedReach(this, preset, props);
    link.claim(this, `ServiceAccount ${namespace}/${name}`, "It can have one role, so grant to that one.");
    this.name = name;
    this.namespace = namespace;
    this.role =
      props.role ??
      (via === "irsa" ? irsaRole(this, link, namespace, name) : roleTrusting(this, "Role", podIdentityTrust()));
    this.grantPrincipal = this.role;
    if (preset) attachStatements(this, "Policy", this.role, presetOf(this, link, preset, reach));
    const association = via === "pod-identity" ? [this.associate(link)] : [];
    if (props.roleOnly) return;
    const roleArn = this.role.roleArn;
    link.groundwork.push({ part: this });
    applyObjects(this, link, {
      objects: [
        ...namespaceObjects([namespace]),
        serviceAccountObject(namespace, name, via === "irsa" ? roleArn : undefined),
      ],
      identities: [{ namespace, name, roleArn, via }],
    }).node.addDependency(...association);
  }

  private associate(link: Link): Construct {
    const association = new CfnPodIdentityAssociation(this, "Association", {
      clusterName: link.traits.name,
      namespace: this.namespace,
      serviceAccount: this.name,
      roleArn: this.role.roleArn,
    });
    const { namespace: Namespace, name: ServiceAccount } = this;
    const kept = { Kind: "association", Namespace, ServiceAccount, RoleArn: this.role.roleArn } as const;
    const subject = [Namespace, ServiceAccount];
    leaveToKeeper(association, keeperOf(this, link, { subject, kept, resource: () => association }));
    association.node.addDependency(link.ready);
    const needAgent = (): void => association.node.addDependency(needAddon(this, link, POD_IDENTITY_AGENT).created);
    // Auto Mode's nodes serve Pod Identity by themselves.
    if (link.traits.isOurs) link.onceNeededByNodes(needAgent);
    else needAgent();
    return association;
  }
}
