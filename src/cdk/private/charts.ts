// Charts go through the CDK's own HelmChart and kubectl provider.
import { Duration, Lazy } from "aws-cdk-lib";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import { Construct, type IDependable } from "constructs";
import type { ChartAddress } from "../../values/chart-source.ts";
import { MINUTES_TO_BE_HEALTHY } from "../../values/install.ts";
import type { JsonObject } from "../../values/json.ts";
import type { ChartProps } from "../controller-props.ts";
import { adminEntry } from "./admin-entry.ts";
import { needEntries, networkOf, warnIfIsolated } from "./cluster-access.ts";
import type { Link } from "./link.ts";
import { isUpstreamCluster } from "./upstream.ts";
import { fail, warn } from "./validate.ts";

export interface Release extends ChartAddress, Pick<ChartProps, "chartAsset"> {
  readonly release: string;
  readonly namespace: string;
  /** Read at synthesis, since they depend on compute that may be declared later. */
  values(): JsonObject;
}

interface Helm {
  readonly cluster: eks.ICluster;
  /** What lets its function in. It must also outlast each release. */
  readonly access: readonly IDependable[];
}

export function helmChart(scope: Construct, id: string, helm: Helm, source: Release): eks.HelmChart {
  const { release, namespace, chart, repository, version, chartAsset, values } = source;
  // The provider takes a chart in a registry by its whole address.
  const address = {
    chart,
    version,
    repository: repository?.startsWith("oci://") ? `${repository}/${chart}` : repository,
  };
  const made = new eks.HelmChart(scope, id, {
    cluster: helm.cluster,
    release,
    namespace,
    ...(chartAsset ? { chartAsset } : address),
    values: Lazy.uncachedAny({ produce: values }) as object,
    // What comes after it needs its webhooks, and its kinds.
    wait: true,
    timeout: Duration.minutes(MINUTES_TO_BE_HEALTHY),
  });
  made.node.addDependency(...helm.access);
  return made;
}

export function helmFor(user: Construct, link: Link, { kubectlLayer }: ChartProps): Helm {
  const { cluster } = link;
  if (isUpstreamCluster(cluster) && cluster.kubectlProvider) return { cluster, access: [] };
  return link.inStack(user, "Kubectl", (scope, id) => {
    const cure =
      'Give kubectlLayer, such as new KubectlV36Layer(stack, "Kubectl") of @aws-cdk/lambda-layer-kubectl-v36.';
    needEntries(user, link);
    return new OwnProvider(scope, id, link, kubectlLayer ?? fail(user, `A chart needs Helm. ${cure}`));
  });
}

/** Each stack with a chart has its own, so that no other gains a function. */
class OwnProvider extends Construct implements Helm {
  readonly cluster: eks.ICluster;
  readonly access: readonly IDependable[];

  constructor(scope: Construct, id: string, link: Link, kubectlLayer: NonNullable<ChartProps["kubectlLayer"]>) {
    super(scope, id);
    const { name: clusterName, handlerRole } = link.traits;
    const network = networkOf(this, link);
    const { vpc, vpcSubnets, securityGroups, environment } = network;
    const kubectlProvider = new eks.KubectlProvider(this, "Provider", {
      cluster: eks.Cluster.fromClusterAttributes(this, "Target", { clusterName, vpc }),
      kubectlLayer,
      role: handlerRole,
      privateSubnets: vpcSubnets?.subnets,
      securityGroups,
      environment,
    });
    const role = kubectlProvider.role;
    if (role && !handlerRole) adminEntry(this, link, role.roleArn);
    this.cluster = eks.Cluster.fromClusterAttributes(this, "Cluster", { clusterName, kubectlProvider });
    this.access = [this, link.ready];
    const needs = "eks, lambda, s3 and sts, and a chart that it can reach";
    warnIfIsolated(this, network, { id: "isolated-kubectl", work: "installs charts", needs });
    if (environment) warnOfProxy(this, link);
  }
}

function warnOfProxy(scope: Construct, { traits: { proxy } }: Link): void {
  if (!["lambda", "s3"].every((service) => proxy?.vpcEndpoints?.includes(service))) {
    const cure = "Give the VPC endpoints for lambda and s3, and list them in proxy.vpcEndpoints.";
    warn(scope, "proxied-kubectl", `One of the two functions of the CDK's kubectl provider takes no proxy. ${cure}`);
  }
  if (proxy?.caBundle) {
    const cure = "Give each chart as a chartAsset, and the VPC an endpoint for eks.";
    warn(scope, "kubectl-ca", `The CDK's kubectl provider cannot be told to trust proxy.caBundle. ${cure}`);
  }
}
