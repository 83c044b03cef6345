import { Resource } from "aws-cdk-lib";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { autoscalerImage, autoscalerObjects, isTagged } from "../eks/autoscaler.ts";
import { PROXY_CONFIG_MAP, proxyConfigMap } from "../eks/proxy.ts";
import { namespaceObjects, serviceAccountObject } from "../eks/service-accounts.ts";
import type { AnyCluster } from "./any-cluster.ts";
import { applyObjects } from "./private/kubernetes-objects.ts";
import type { Link } from "./private/link.ts";
import { linkOf } from "./private/links.ts";
import { proxyOf } from "./private/proxy.ts";
import { attachStatements, irsaRole, presetOf } from "./private/roles.ts";
import { checkedVersion, checkNamespace, checkText, checkUnused, fail } from "./private/validate.ts";

const SERVICE_ACCOUNT = "cluster-autoscaler";

export interface AutoscalerProps {
  readonly cluster: AnyCluster;
  /** @default "kube-system" */
  readonly namespace?: string;
  /**
   * With `false`, only the role and the ServiceAccount `cluster-autoscaler` are made, for a Helm chart to use.
   * @default true
   */
  readonly install?: boolean;
  /**
   * A mirror of the image. Without a tag it gets the one for `version`.
   * @default "registry.k8s.io/autoscaling/cluster-autoscaler"
   */
  readonly image?: string;
  /**
   * The Kubernetes minor version to pick the image for.
   * @default - the cluster's
   */
  readonly version?: string;
  /**
   * Flags without their dashes, such as `{ expander: "priority" }`. A list repeats its flag.
   * @default - none but Hawser's
   */
  readonly flags?: Readonly<Record<string, string | readonly string[]>>;
}

/** The cluster-autoscaler, with its role. It finds every `Nodes` of the cluster, in any stack, by their tags. */
export class Autoscaler extends Resource {
  readonly role: iam.IRole;

  constructor(scope: Construct, id: string, props: AutoscalerProps) {
    super(scope, id);
    const link = linkOf(this, props.cluster);
    const { namespace = "kube-system", install = true, flags = {} } = props;
    checkNamespace(this, namespace);
    for (const flag of Object.keys(flags))
      checkText(this, "A flag", flag, /^[a-z][a-z0-9-]*$/, "Write its name without dashes in front.");
    if (!install) checkUnused(this, props, ["image", "version", "flags"], "install is false");
    link.claim(this, "an autoscaler", "Two would fight, so remove one.");
    link.claim(this, `ServiceAccount ${namespace}/${SERVICE_ACCOUNT}`, "Remove that one, and grant to this role.");

    this.role = irsaRole(this, link, namespace, SERVICE_ACCOUNT);
    const policy = attachStatements(this, "Policy", this.role, presetOf(this, link, "cluster-autoscaler"));
    const proxy = proxyOf(this, link);
    const settings = {
      clusterName: link.traits.name,
      region: this.stack.region,
      namespace,
      flags,
      proxyConfigMap: proxy && PROXY_CONFIG_MAP,
    };
    const objects = [
      ...namespaceObjects([namespace]),
      ...(proxy ? [proxyConfigMap(proxy, namespace)] : []),
      serviceAccountObject(namespace, SERVICE_ACCOUNT, this.role.roleArn),
      ...(install ? autoscalerObjects({ ...settings, image: imageOf(this, link, props) }) : []),
    ];
    applyObjects(this, link, { objects }).node.addDependency(policy);
  }
}

function imageOf(scope: Construct, link: Link, { image, version = link.traits.version }: AutoscalerProps): string {
  if (image !== undefined && isTagged(image)) return image;
  if (version === undefined) fail(scope, 'The cluster\'s version is not known. Give version, such as "1.36".');
  return autoscalerImage(checkedVersion(scope, version), image);
}
