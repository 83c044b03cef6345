import { allPages, batchesOf } from "../../clients/aws/pages.ts";
import {
  type Cluster,
  type Fact,
  known,
  type Leftover,
  type Listing,
  mapFact,
  type SecurityGroup,
  type Tags,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import { type Answer, type Calls, gather, joined, listingOf, tagsOf, unread } from "./calls.ts";
import { inVpc, PAGE, vpcOf } from "./ec2-network.ts";

/** The `namespace/name` of each Ingress and Service. An annotation gives a Service of any type a load balancer. */
export type Owners = Fact<ReadonlySet<string>>;

export interface Tagged {
  readonly id: string;
  readonly tags: Tags;
}

const CONTROLLER_TAG = "elbv2.k8s.aws/cluster";
const OWNER_TAGS = ["kubernetes.io/service-name", "service.k8s.aws/stack", "ingress.k8s.aws/stack"];
const TAGS_AT_ONCE = 20;

export async function readLeftovers(
  calls: Calls,
  cluster: Cluster,
  found: Promise<{ readonly owners: Owners; readonly securityGroups: Listing<SecurityGroup> }>,
): Promise<Listing<Leftover>> {
  const vpc = vpcOf(calls, cluster);
  if (vpc instanceof Unknown) return unread(vpc);
  const [interfaces, modern, classic, { owners, securityGroups }] = await Promise.all([
    detachedInterfaces(calls, cluster.name, vpc),
    modernBalancers(calls, vpc),
    classicBalancers(calls, vpc),
    found,
  ]);
  const madeForWorkloads = (kind: Leftover["kind"], things: Listing<Tagged>): Listing<Leftover> => ({
    ...things,
    items: things.items.flatMap(({ id, tags }) => {
      const isOurs = tags[CONTROLLER_TAG] === cluster.name || `kubernetes.io/cluster/${cluster.name}` in tags;
      const owner = OWNER_TAGS.map((key) => tags[key]).find(Boolean);
      return isOurs && owner ? [{ id, location: { address: id }, kind, inUse: isOwned(owner, owners) }] : [];
    }),
  });
  const groups = securityGroups.items.map(({ id, tags }) => ({ id, tags: known(tags) ?? {} }));
  return joined(
    interfaces,
    madeForWorkloads("load balancer", joined(modern, classic)),
    madeForWorkloads("security group", { ...securityGroups, items: groups }),
  );
}

function isOwned(owner: string, owners: Owners): Fact<boolean> {
  if (!owner.includes("/")) return unknown(`It belongs to the Ingress group ${owner}.`);
  return mapFact(owners, (names) => names.has(owner));
}

async function detachedInterfaces(calls: Calls, clusterName: string, vpc: string): Promise<Listing<Leftover>> {
  const ec2 = await calls.aws.ec2();
  const Filters = [...inVpc(vpc), { Name: "status", Values: ["available"] }];
  const interfaces = await calls.ask("ec2:DescribeNetworkInterfaces", () =>
    allPages(
      (NextToken) => ec2.describeNetworkInterfaces({ Filters, ...PAGE, NextToken }),
      (page) => page.NetworkInterfaces,
    ),
  );
  return listingOf(interfaces, ({ NetworkInterfaceId: id = "", TagSet }): Leftover[] =>
    tagsOf(TagSet)["cluster.k8s.amazonaws.com/name"] === clusterName
      ? [{ id, location: { address: id }, kind: "network interface", inUse: false }]
      : [],
  );
}

async function modernBalancers(calls: Calls, vpc: string): Promise<Listing<Tagged>> {
  const elb = await calls.aws.elbv2();
  const arns = await calls.ask("elasticloadbalancing:DescribeLoadBalancers", () =>
    allPages(
      (Marker) => elb.describeLoadBalancers({ Marker }),
      (page) => page.LoadBalancers?.flatMap(({ VpcId, LoadBalancerArn }) => (VpcId === vpc && LoadBalancerArn) || []),
    ),
  );
  return withTags(calls, arns, async (ResourceArns) => {
    const { TagDescriptions = [] } = await elb.describeTags({ ResourceArns });
    return TagDescriptions.map(({ ResourceArn = "", Tags }) => ({ id: ResourceArn, tags: tagsOf(Tags) }));
  });
}

async function classicBalancers(calls: Calls, vpc: string): Promise<Listing<Tagged>> {
  const elb = await calls.aws.elb();
  const names = await calls.ask("elasticloadbalancing:DescribeLoadBalancers", () =>
    allPages(
      (Marker) => elb.describeLoadBalancers({ Marker }),
      (page) =>
        page.LoadBalancerDescriptions?.flatMap(
          ({ VPCId, LoadBalancerName }) => (VPCId === vpc && LoadBalancerName) || [],
        ),
    ),
  );
  return withTags(calls, names, async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await elb.describeTags({ LoadBalancerNames });
    return TagDescriptions.map(({ LoadBalancerName = "", Tags }) => ({ id: LoadBalancerName, tags: tagsOf(Tags) }));
  });
}

async function withTags(
  calls: Calls,
  ids: Answer<string[]>,
  describe: (ids: string[]) => Promise<Tagged[]>,
): Promise<Listing<Tagged>> {
  if (ids instanceof Unknown) return unread(ids);
  const batches = batchesOf(ids, TAGS_AT_ONCE);
  const answers = batches.map((batch) => calls.ask("elasticloadbalancing:DescribeTags", () => describe(batch)));
  const { items, complete } = gather(await Promise.all(answers));
  return { items: items.flat(), complete };
}
