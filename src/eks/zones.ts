/** EKS refuses control plane subnets in these zones. They are ids, since a zone's name differs between accounts. */
export const REFUSED_ZONE_IDS: readonly string[] = ["cac1-az3", "use1-az3", "usw1-az2"];
