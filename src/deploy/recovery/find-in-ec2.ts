import type { EC2, Filter } from "@aws-sdk/client-ec2";
import { instanceAddress } from "../../clients/engine/state.ts";
import { CLUSTER_TAG } from "../../design/design.ts";
import type { Begun } from "./journal.ts";

type Ids = Promise<ReadonlyArray<string | undefined> | undefined>;

/** How to list each type by its tags. */
const LISTINGS: Readonly<Record<string, (ec2: EC2, Filters: Filter[]) => Ids>> = {
  aws_vpc: async (ec2, Filters) => (await ec2.describeVpcs({ Filters })).Vpcs?.map((one) => one.VpcId),
  aws_subnet: async (ec2, Filters) => (await ec2.describeSubnets({ Filters })).Subnets?.map((one) => one.SubnetId),
  aws_route_table: async (ec2, Filters) =>
    (await ec2.describeRouteTables({ Filters })).RouteTables?.map((one) => one.RouteTableId),
  aws_eip: async (ec2, Filters) => (await ec2.describeAddresses({ Filters })).Addresses?.map((one) => one.AllocationId),
  aws_internet_gateway: async (ec2, Filters) =>
    (await ec2.describeInternetGateways({ Filters })).InternetGateways?.map((one) => one.InternetGatewayId),
  aws_security_group: async (ec2, Filters) =>
    (await ec2.describeSecurityGroups({ Filters })).SecurityGroups?.map((one) => one.GroupId),
  aws_nat_gateway: async (ec2, Filter) =>
    (await ec2.describeNatGateways({ Filter })).NatGateways?.filter(isAlive).map((one) => one.NatGatewayId),
  aws_vpc_endpoint: async (ec2, Filters) =>
    (await ec2.describeVpcEndpoints({ Filters })).VpcEndpoints?.filter(isAlive).map((one) => one.VpcEndpointId),
};

function isAlive({ State }: { State?: string }): boolean {
  return /^(pending|available)$/i.test(State ?? "");
}

export interface Search {
  readonly ec2: EC2;
  readonly clusterName: string;
  /** The id of a resource that another hangs on, which may be outside the state too. */
  readonly idOf: (address: string) => string | undefined;
  /** The security group that EKS made for the cluster. */
  readonly groupOfEks: string | undefined;
  /** The Name tag that the design gives this resource. */
  readonly nameTag: string | undefined;
}

/** The import id of a network resource that exists, though the state lacks it. */
export async function findInEc2(begun: Begun, search: Search): Promise<string | undefined> {
  if (begun.type === "aws_route" || begun.type === "aws_route_table_association") return findRouting(begun, search);
  if (begun.type === "aws_vpc_security_group_ingress_rule") return findRule(begun, search);
  if (!search.nameTag) return undefined;
  const filters = [
    { Name: `tag:${CLUSTER_TAG}`, Values: [search.clusterName] },
    { Name: "tag:Name", Values: [search.nameTag] },
  ];
  const found = (await LISTINGS[begun.type]?.(search.ec2, filters)) ?? [];
  return found.length === 1 ? found[0] : undefined;
}

async function findRouting({ type, label, key }: Begun, { ec2, idOf }: Search): Promise<string | undefined> {
  const isPublic = label === "public" || label === "internet";
  const tableId = idOf(isPublic ? "aws_route_table.public" : instanceAddress("aws_route_table.private", key));
  if (!tableId) return undefined;
  const [table] =
    (await ec2.describeRouteTables({ Filters: [{ Name: "route-table-id", Values: [tableId] }] })).RouteTables ?? [];
  if (type === "aws_route") {
    return table?.Routes?.some((route) => route.DestinationCidrBlock === "0.0.0.0/0")
      ? `${tableId}_0.0.0.0/0`
      : undefined;
  }
  const subnetId = idOf(instanceAddress(`aws_subnet.${label}`, key));
  return subnetId && table?.Associations?.some(({ SubnetId }) => SubnetId === subnetId)
    ? `${subnetId}/${tableId}`
    : undefined;
}

/** A rule's key is the range or the group that it admits. */
async function findRule({ label, key }: Begun, { ec2, idOf, groupOfEks }: Search): Promise<string | undefined> {
  const groupId = idOf(`aws_security_group.${label === "api" ? "control_plane" : label}`) ?? groupOfEks;
  if (!groupId) return undefined;
  const { SecurityGroupRules = [] } = await ec2.describeSecurityGroupRules({
    Filters: [{ Name: "group-id", Values: [groupId] }],
  });
  const source = key === "cluster" ? groupOfEks : key;
  const rule = SecurityGroupRules.find(
    ({ IsEgress, CidrIpv4, ReferencedGroupInfo, Tags = [] }) =>
      !IsEgress && (CidrIpv4 ?? ReferencedGroupInfo?.GroupId) === source && Tags.some(({ Key }) => Key === CLUSTER_TAG),
  );
  return rule?.SecurityGroupRuleId;
}
