import { hidden } from "../../iam/hidden.ts";
import { type Context, type Request, requestTagContext, resourceTagContext } from "../../iam/request.ts";

export interface Call extends Request {
  /** Only a feature that many never use needs it. */
  readonly optional: boolean;
}

export interface CallScope {
  readonly partition: string;
  readonly region: string;
  readonly account: string;
  readonly clusterName: string;
  /** The tags of a group that the autoscaler scales. @default those that EKS gives a managed group */
  readonly groupTags?: Readonly<Record<string, string>>;
}

/** The ARN of any resource of a kind. */
export type ArnOf = (service: string, kind: string, account?: string) => string;

export type Calls = (arn: ArnOf, scope: CallScope) => Call[];

export function callsIn(scope: CallScope, calls: Calls): Call[] {
  const arn: ArnOf = (service, kind, account = scope.account) =>
    `arn:${scope.partition}:${service}:${service === "route53" ? "" : scope.region}:${account}:${kind}${hidden()}`;
  return calls(arn, scope).map((call) => ({
    ...call,
    context: { "aws:RequestedRegion": scope.region, ...call.context },
  }));
}

export function needs(service: string, names: string, resource = "*", context: Context = {}): Call[] {
  return names.split(" ").map((name) => ({ action: `${service}:${name}`, resource, context, optional: false }));
}

export function may(...call: Parameters<typeof needs>): Call[] {
  return needs(...call).map((one) => ({ ...one, optional: true }));
}

/** Upstream's policies test a new resource's tags as either the request's or the resource's. */
export function creating(service: string, tags: Readonly<Record<string, string>>, action?: string): Context {
  return {
    ...requestTagContext(tags),
    ...(action && { ...resourceTagContext(service, tags), [`${service}:CreateAction`]: action }),
  };
}
