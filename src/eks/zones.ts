/** EKS refuses control plane subnets in these zones. They are ids, since a zone's name differs between accounts. */
export const REFUSED_ZONE_IDS: readonly string[] = ["cac1-az3", "use1-az3", "usw1-az2"];

export const REGIONS_WITH_REFUSED_ZONE: readonly string[] = ["ca-central-1", "us-east-1", "us-west-1"];
