// The controllers that need nothing but a role and a chart.
import { Resource } from "aws-cdk-lib";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { certManager } from "../eks/controllers/cert-manager.ts";
import { externalDns } from "../eks/controllers/external-dns.ts";
import { externalSecrets } from "../eks/controllers/external-secrets.ts";
import { loadBalancerController } from "../eks/controllers/load-balancer-controller.ts";
import { metricsServer } from "../eks/controllers/metrics-server.ts";
import type { ChartProps, ControllerProps, Zones } from "./controller-props.ts";
import { installController } from "./private/controllers.ts";
import { linkOf } from "./private/links.ts";
import { checkedReach } from "./private/reach.ts";

/** The AWS Load Balancer Controller, for Ingresses and Services. */
export class LoadBalancerController extends Resource {
  readonly role: iam.IRole;

  constructor(scope: Construct, id: string, props: ControllerProps) {
    super(scope, id);
    const wanted = { controller: loadBalancerController, props };
    this.role = installController(this, linkOf(this, props.cluster), wanted).role as iam.IRole;
  }
}

export interface ExternalDnsProps extends ControllerProps {
  /** Where it may make records. */
  readonly zones: Zones;
}

/** external-dns, which gives Ingresses and Services their records in Route 53. */
export class ExternalDns extends Resource {
  readonly role: iam.IRole;

  constructor(scope: Construct, id: string, props: ExternalDnsProps) {
    super(scope, id);
    const wanted = { controller: externalDns, props, settings: checkedReach(this, externalDns.name, props) };
    this.role = installController(this, linkOf(this, props.cluster), wanted).role as iam.IRole;
  }
}

export interface CertManagerProps extends ControllerProps {
  /**
   * Where it may answer DNS-01 challenges.
   * @default - it gets no role and no ClusterIssuer
   */
  readonly zones?: Zones;
  /**
   * The contact of the ACME account.
   * @default - none
   */
  readonly email?: string;
  /**
   * The ACME directory.
   * @default - Let's Encrypt's
   */
  readonly server?: string;
}

/** cert-manager, with the ClusterIssuer `letsencrypt`. */
export class CertManager extends Resource {
  /** Absent without `zones`. */
  readonly role?: iam.IRole;

  constructor(scope: Construct, id: string, props: CertManagerProps) {
    super(scope, id);
    const { zones, email, server } = props;
    const settings = { ...(zones && checkedReach(this, certManager.name, props)), email, server };
    this.role = installController(this, linkOf(this, props.cluster), { controller: certManager, props, settings }).role;
  }
}

export interface ExternalSecretsProps extends ControllerProps {
  /**
   * What it may read in Secrets Manager: names such as `shop/*`, not ARNs, or `"*"` for all.
   * @default - none: it needs this or `parameters`
   */
  readonly secrets?: readonly string[];
  /**
   * What it may read in Parameter Store: names such as `/shop/*`, or `"*"` for all.
   * @default - none
   */
  readonly parameters?: readonly string[];
  /**
   * The namespaces that may use its stores.
   * @default - all
   */
  readonly namespaces?: readonly string[];
}

/** external-secrets, with the ClusterSecretStores `aws-secrets-manager` and `aws-parameter-store`. */
export class ExternalSecrets extends Resource {
  readonly role: iam.IRole;

  constructor(scope: Construct, id: string, props: ExternalSecretsProps) {
    super(scope, id);
    const settings = { ...checkedReach(this, externalSecrets.name, props), namespaces: props.namespaces };
    const wanted = { controller: externalSecrets, props, settings };
    this.role = installController(this, linkOf(this, props.cluster), wanted).role as iam.IRole;
  }
}

/** metrics-server, for `kubectl top` and pod autoscalers. */
export class MetricsServer extends Resource {
  constructor(scope: Construct, id: string, props: ChartProps) {
    super(scope, id);
    installController(this, linkOf(this, props.cluster), { controller: metricsServer, props });
  }
}
