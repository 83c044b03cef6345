export interface Partition {
  readonly name: string;
  readonly dnsSuffix: string;
  /** The suffix of dual-stack hosts, which is the only form that the EKS Auth API has. */
  readonly dualStackSuffix: string;
}

const COMMERCIAL: Partition = { name: "aws", dnsSuffix: "amazonaws.com", dualStackSuffix: "api.aws" };

const BY_REGION_PREFIX: ReadonlyArray<readonly [string, Partition]> = [
  ["us-gov-", { ...COMMERCIAL, name: "aws-us-gov" }],
  ["cn-", { name: "aws-cn", dnsSuffix: "amazonaws.com.cn", dualStackSuffix: "api.amazonwebservices.com.cn" }],
  ["eusc-", { name: "aws-eusc", dnsSuffix: "amazonaws.eu", dualStackSuffix: "api.amazonwebservices.eu" }],
  ["us-iso-", { name: "aws-iso", dnsSuffix: "c2s.ic.gov", dualStackSuffix: "api.aws.ic.gov" }],
  ["us-isob-", { name: "aws-iso-b", dnsSuffix: "sc2s.sgov.gov", dualStackSuffix: "api.aws.scloud" }],
  ["eu-isoe-", { name: "aws-iso-e", dnsSuffix: "cloud.adc-e.uk", dualStackSuffix: "api.cloud-aws.adc-e.uk" }],
  ["us-isof-", { name: "aws-iso-f", dnsSuffix: "csp.hci.ic.gov", dualStackSuffix: "api.aws.hci.ic.gov" }],
];

export function partitionOf(region: string): Partition {
  return BY_REGION_PREFIX.find(([prefix]) => region.startsWith(prefix))?.[1] ?? COMMERCIAL;
}
