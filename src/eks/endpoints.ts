import { partitionOf } from "../values/partition.ts";

/** What any node needs to start: its own name, the CNI's calls, a registry login, manifests and layers. */
export const NODE_SERVICES: readonly string[] = ["ec2", "ecr.api", "ecr.dkr", "s3"];

/** In China these keep the usual service name, and the others start with `cn.`. */
const UNPREFIXED_IN_CHINA: ReadonlySet<string> = new Set([
  "s3",
  "logs",
  "autoscaling",
  "elasticloadbalancing",
  "kms",
  "secretsmanager",
  "ssm",
  "ssmmessages",
  "ec2messages",
]);

export function endpointServiceName(service: string, region: string): string {
  const prefixed = partitionOf(region).name === "aws-cn" && !UNPREFIXED_IN_CHINA.has(service);
  return `${prefixed ? "cn." : ""}com.amazonaws.${region}.${service}`;
}

/** The `sts` of `com.amazonaws.us-west-2.sts`. Another region's or a private service has none. */
export function serviceOfEndpoint(serviceName: string, region: string): string | undefined {
  return serviceName.split(`com.amazonaws.${region}.`)[1];
}

/** The NO_PROXY entries that cover a service's VPC endpoint. */
export function endpointHosts(service: string, region: string): string[] {
  const { dnsSuffix, dualStackSuffix } = partitionOf(region);
  switch (service) {
    case "ecr.api":
      return [`api.ecr.${region}.${dnsSuffix}`];
    case "ecr.dkr":
      return [`.dkr.ecr.${region}.${dnsSuffix}`];
    case "s3":
      return [`s3.${region}.${dnsSuffix}`, `.s3.${region}.${dnsSuffix}`];
    case "eks-auth":
      return [`eks-auth.${region}.${dualStackSuffix}`];
    default:
      return [`${service}.${region}.${dnsSuffix}`];
  }
}
