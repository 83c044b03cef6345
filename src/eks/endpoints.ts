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

const USUAL_DOMAIN = "com.amazonaws";

/** Which services a partition names under its own domain. */
const HAS_OWN_DOMAIN: Readonly<Record<string, (service: string) => boolean>> = {
  "aws-cn": (service) => !UNPREFIXED_IN_CHINA.has(service),
  "aws-iso": (service) => /^(ec2|ecr\..*|autoscaling)$/.test(service),
  "aws-iso-b": (service) => /^(ec2|ecr\..*|autoscaling)$/.test(service),
  "aws-iso-e": (service) => /^(ebs|ecr\..*|execute-api)$/.test(service),
  "aws-iso-f": (service) => /^(ebs|ecr\..*|execute-api)$/.test(service),
};

/** A partition's own domain is its DNS suffix backwards, such as `gov.ic.c2s`. */
function ownDomain(region: string): string {
  return partitionOf(region).dnsSuffix.split(".").reverse().join(".");
}

export function endpointServiceName(service: string, region: string): string {
  const isOwn = HAS_OWN_DOMAIN[partitionOf(region).name]?.(service);
  return `${isOwn ? ownDomain(region) : USUAL_DOMAIN}.${region}.${service}`;
}

/** Every name that the service may have, the likeliest first. Only AWS's catalogue can tell for sure. */
export function endpointServiceNames(service: string, region: string): string[] {
  const others = [USUAL_DOMAIN, ownDomain(region)].map((domain) => `${domain}.${region}.${service}`);
  return [...new Set([endpointServiceName(service, region), ...others])];
}

/** The `sts` of `com.amazonaws.us-west-2.sts`. Another region's or a private service has none. */
export function serviceOfEndpoint(serviceName: string, region: string): string | undefined {
  const start = endpointServiceNames("", region).find((prefix) => serviceName.startsWith(prefix));
  return start && serviceName.slice(start.length);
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
