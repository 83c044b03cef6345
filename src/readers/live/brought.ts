import type { Aws } from "../../clients/aws/session.ts";
import { type Fact, type Facts, itemsOf, known, mergeFacts, type Reference, some, Unknown } from "../../facts/index.ts";
import { type Brought, type BroughtKind, foundAs, referenceTo, type Surroundings } from "../surroundings.ts";
import { type Answer, type Calls, distinct, startCalls, unread } from "./calls.ts";
import { readCluster } from "./cluster.ts";
import { describeImage } from "./ec2-launch.ts";
import { readNetwork } from "./ec2-network.ts";
import { readFileSystem } from "./efs.ts";
import { describeCluster } from "./eks.ts";
import { describeRole, findUser, readPolicy, readProfile, readRole, trustOnly } from "./iam.ts";
import { findInstanceType, readPodLimit } from "./instance-types.ts";
import { readKey } from "./kms.ts";

const ONLY_NAMED = "Only what the spec names was read.";

/** Reads the things that a design brings, and no more than is needed to judge them. */
export async function readSurroundings(aws: Aws, brought: readonly Brought[]): Promise<Surroundings> {
  const calls = await startCalls(aws);
  const each = async <T>(
    kind: BroughtKind,
    read: (calls: Calls, id: string) => Promise<T>,
  ): Promise<Map<string, T>> => {
    const ids = brought.filter((thing) => thing.kind === kind).map(({ id }) => id);
    return new Map(await Promise.all(ids.map(async (id) => [id, await read(calls, id)] as const)));
  };
  const profiles = each("instance profile", readProfile);
  const profileRoles = profiles.then((found) => distinct([...found.values()].map((profile) => known(profile)?.role)));
  const [clusters, networks, roles, nodeRoles, principals, keys, fileSystems, images, policies, podLimits] =
    await Promise.all([
      each("cluster", existingCluster),
      each("VPC", readNetwork),
      each("role", readRole),
      profileRoles.then((arns) => Promise.all(arns.map((arn) => readRole(calls, arn)))),
      each("principal", describeRole),
      each("key", readKey),
      each("file system", readFileSystem),
      each("AMI", describeImage),
      each("policy", readPolicy),
      each("instance type", readPodLimit),
    ]);
  const people = [...principals.values()].flatMap((role) => known(role) ?? []).map(trustOnly);
  const facts = mergeFacts(...clusters.values(), ...networks.values(), {
    account: calls.caller.account,
    roles: some([...people, ...roles.values(), ...nodeRoles], ONLY_NAMED),
    keys: some([...keys.values()], ONLY_NAMED),
    fileSystems: some([...fileSystems.values()], ONLY_NAMED),
  });
  const references = await Promise.all(brought.map((thing) => find(calls, facts, thing)));
  return {
    facts: { ...facts, references: some([...itemsOf(facts.references), ...references.flat()], ONLY_NAMED) },
    images,
    policies,
    profiles: await profiles,
    podLimits,
  };
}

function describeOnce(calls: Calls, name: string): ReturnType<typeof describeCluster> {
  return calls.once(`cluster ${name}`, () => describeCluster(calls, name));
}

async function existingCluster(calls: Calls, name: string): Promise<Facts> {
  const cluster = await describeOnce(calls, name);
  if (!(cluster instanceof Unknown)) return cluster ? readCluster(calls, cluster) : {};
  const none = unread<never>(cluster);
  return {
    nodeGroups: none,
    fargateProfiles: none,
    addons: none,
    accessEntries: none,
    podIdentities: none,
    leftovers: none,
  };
}

async function find(calls: Calls, facts: Facts, thing: Brought): Promise<Reference[]> {
  const { kind, id } = thing;
  // Their own facts say whether these exist.
  if (kind === "key" || kind === "file system") return [];
  if (kind === "instance type") return [await findInstanceType(calls, id)];
  if (kind !== "subnet" && kind !== "security group") return [foundAs(thing, await LOOK_UPS[kind](calls, id, facts))];
  const listing = kind === "subnet" ? facts.subnets : facts.securityGroups;
  if (listing?.items.some((item) => item.id === id)) return [referenceTo(thing, true)];
  const vpc = await vpcOf(calls, thing);
  return [{ ...foundAs(thing, vpc), vpc: known(vpc) ?? undefined }];
}

type LookUp = (calls: Calls, id: string, facts: Facts) => Promise<Fact<unknown>>;

/** Those that were read already cost no further call. */
const LOOK_UPS: Record<
  Exclude<BroughtKind, "key" | "file system" | "subnet" | "security group" | "instance type">,
  LookUp
> = {
  cluster: describeOnce,
  role: describeRole,
  principal: describeRole,
  user: findUser,
  "instance profile": readProfile,
  policy: readPolicy,
  AMI: describeImage,
  VPC: async (_, id, { vpcs }) => {
    const vpc = itemsOf(vpcs).find((item) => item.id === id);
    return vpc?.missing ? null : vpc?.cidrs?.complete;
  },
  "key pair": async (calls, id) => {
    const ec2 = await calls.aws.ec2();
    return calls.lookUp(
      "ec2:DescribeKeyPairs",
      async () => (await ec2.describeKeyPairs({ KeyNames: [id] })).KeyPairs?.[0],
    );
  },
};

async function vpcOf(calls: Calls, { kind, id }: Brought): Promise<Answer<string | null>> {
  const ec2 = await calls.aws.ec2();
  if (kind === "subnet") {
    return calls.lookUp(
      "ec2:DescribeSubnets",
      async () => (await ec2.describeSubnets({ SubnetIds: [id] })).Subnets?.[0]?.VpcId,
    );
  }
  return calls.lookUp(
    "ec2:DescribeSecurityGroups",
    async () => (await ec2.describeSecurityGroups({ GroupIds: [id] })).SecurityGroups?.[0]?.VpcId,
  );
}
