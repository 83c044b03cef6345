import type { Table } from "../account/view.ts";
import { awsOf } from "../pods/calls.ts";
import type { Process } from "../pods/process.ts";

/** What the load balancer controller makes in AWS for one object, with its pod's credentials. */

export interface Stack {
  readonly name: string;
  readonly type: "application" | "network";
  readonly scheme: string;
  readonly vpcId: string;
  readonly tags: Table<string>;
}

type Described = Readonly<Record<string, { readonly member?: ReadonlyArray<Table<string>> }>>;

function elb(process: Process, action: string, input: object): Promise<Described> {
  return awsOf(process, { service: "elasticloadbalancing", action, input: { Version: "2015-12-01", ...input } });
}

function ec2<T>(process: Process, action: string, input: Readonly<Record<string, unknown>>): Promise<T> {
  return awsOf(process, { service: "ec2", action, input });
}

async function find(
  process: Process,
  kind: "LoadBalancer" | "TargetGroup",
  name: string,
): Promise<Table<string> | undefined> {
  const found = await elb(process, `Describe${kind}s`, {});
  return found[`${kind}s`]?.member?.find((one) => one[`${kind}Name`] === name);
}

async function findGroup(process: Process, name: string): Promise<string | undefined> {
  type Answer = { securityGroupInfo: { item?: Array<{ groupId: string }> } };
  const input = { Filter: [{ Name: "group-name", Value: [name] }] };
  return (await ec2<Answer>(process, "DescribeSecurityGroups", input)).securityGroupInfo.item?.[0]?.groupId;
}

/** One for each zone, by the tag of their role or, if none has it, by their routes. */
async function subnetsFor(process: Process, { vpcId, scheme, type }: Stack): Promise<string[]> {
  const tag = `kubernetes.io/role/${scheme === "internal" ? "internal-elb" : "elb"}`;
  const Filter = [
    { Name: "vpc-id", Value: [vpcId] },
    { Name: "tag-key", Value: [tag] },
  ];
  const { subnetSet } = await ec2<{ subnetSet: { item?: Array<{ subnetId: string }> } }>(process, "DescribeSubnets", {
    Filter,
  });
  const tagged = subnetSet.item?.map(({ subnetId }) => subnetId);
  const usable = Object.entries(process.network.subnets).filter(([id, subnet]) =>
    tagged
      ? tagged.includes(id)
      : subnet.vpcId === vpcId && (subnet.defaultRoute?.via === "internet-gateway") !== (scheme === "internal"),
  );
  const ids = [...new Map(usable.map(([id, { zone }]) => [zone, id])).values()];
  if (ids.length >= (type === "application" ? 2 : 1)) return ids;
  throw new Error(`couldn't auto-discover subnets: subnets count less than minimal required count: ${ids.length}`);
}

function ruleFrom({ cluster }: Process, GroupId: string): Record<string, unknown> {
  return {
    GroupId: cluster.securityGroupId,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: 0, ToPort: 65535, Groups: [{ GroupId }] }],
  };
}

async function ensureGroup(process: Process, { name, vpcId, tags }: Stack): Promise<string> {
  const found = await findGroup(process, name);
  if (found) return found;
  const TagSpecification = [
    { ResourceType: "security-group", Tag: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
  ];
  const input = {
    GroupName: name,
    GroupDescription: "[k8s] Managed SecurityGroup for LoadBalancer",
    VpcId: vpcId,
    TagSpecification,
  };
  const { groupId } = await ec2<{ groupId: string }>(process, "CreateSecurityGroup", input);
  await ec2(process, "AuthorizeSecurityGroupIngress", ruleFrom(process, groupId));
  return groupId;
}

/** Returns the load balancer's host. */
export async function ensureStack(process: Process, stack: Stack): Promise<string> {
  const { name: Name, type: Type, scheme: Scheme, vpcId: VpcId, tags } = stack;
  const existing = await find(process, "LoadBalancer", Name);
  if (existing) return existing.DNSName ?? "";
  const Subnets = { member: await subnetsFor(process, stack) };
  const SecurityGroups = { member: [await ensureGroup(process, stack)] };
  const Tags = { member: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) };
  const port = { Port: 80, Protocol: Type === "application" ? "HTTP" : "TCP" };
  const { TargetGroupArn } =
    (await find(process, "TargetGroup", Name)) ??
    (await elb(process, "CreateTargetGroup", { Name, VpcId, Tags, ...port })).TargetGroups?.member?.[0] ??
    {};
  const made = await elb(process, "CreateLoadBalancer", { Name, Type, Scheme, Subnets, SecurityGroups, Tags });
  const { LoadBalancerArn, DNSName = "" } = made.LoadBalancers?.member?.[0] ?? {};
  await elb(process, "CreateListener", {
    LoadBalancerArn,
    ...port,
    DefaultActions: { member: [{ Type: "forward", TargetGroupArn }] },
  });
  return DNSName;
}

export async function deleteStack(process: Process, { name }: Stack): Promise<void> {
  const { LoadBalancerArn } = (await find(process, "LoadBalancer", name)) ?? {};
  if (LoadBalancerArn) await elb(process, "DeleteLoadBalancer", { LoadBalancerArn });
  const { TargetGroupArn } = (await find(process, "TargetGroup", name)) ?? {};
  if (TargetGroupArn) await elb(process, "DeleteTargetGroup", { TargetGroupArn });
  const GroupId = await findGroup(process, name);
  if (!GroupId) return;
  await ec2(process, "RevokeSecurityGroupIngress", ruleFrom(process, GroupId));
  await ec2(process, "DeleteSecurityGroup", { GroupId });
}
