import type { Cluster } from "@aws-sdk/client-eks";
import { answered } from "../clients/aws/answers.ts";
import { unlessNotFound } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import type { Design } from "../design/design.ts";
import type { LaterKind } from "../design/later.ts";
import type { Tier } from "../design/network.ts";
import { readVpc } from "../lookups/network.ts";
import { readPrefixPodLimit } from "../lookups/pod-limit.ts";
import type { Project } from "../project/project.ts";
import { revealed } from "../project/secrets.ts";
import { fileSystemAddress, OWNER } from "../render/addresses.ts";
import { nameInArn } from "../values/arn.ts";
import { hostAt, parseCidr } from "../values/cidr.ts";
import { HawserError } from "../values/failure.ts";
import { fillPlaceholders, NOT_YET, placeholder, type Reference, referencesIn } from "../values/placeholder.ts";
import { moduleOutputsOf, withModuleOutputs } from "./own-module/outputs.ts";

export interface Sources {
  readonly aws: Aws;
  readonly design: Design;
  readonly cluster: Cluster | undefined;
  /** Absent while another run, elsewhere, applies the AWS half. */
  readonly state?: State;
  /** Holds the secrets, for a value that has any. */
  readonly project?: Project;
}

/** Fills a design's placeholders from AWS itself, so that the Kubernetes half can be applied with no finished state. */
export function resolveValues<T>(value: T, sources: Sources): Promise<T> {
  return fill(value, sources, ({ kind, name }) => {
    if (kind === "module_output")
      throw new HawserError("operation", `The state holds no output ${name} of your Terraform. Apply the AWS half.`);
    const what = [kind.replaceAll("_", " "), name].filter(Boolean).join(" ");
    throw new HawserError("operation", `AWS does not give the ${what}, which the Kubernetes half needs. Apply again.`);
  });
}

/** The same for a plan, in which what does not exist yet is no fault. */
export function previewValues<T>(value: T, sources: Sources): Promise<T> {
  return fill(value, sources, () => NOT_YET);
}

async function fill<T>(given: T, sources: Sources, ifMissing: (reference: Reference) => string): Promise<T> {
  const value = withModuleOutputs(given, moduleOutputsOf(sources.state));
  const pairs = referencesIn(value).map(
    async (reference) =>
      [placeholder(reference), await RESOLVERS[reference.kind as LaterKind](sources, reference.name)] as const,
  );
  const values = new Map(await Promise.all(pairs));
  return fillPlaceholders(value, (reference) => values.get(placeholder(reference)) ?? ifMissing(reference));
}

export function ownerInState(state: State | undefined): string | undefined {
  const id = state?.get(OWNER)?.text("id");
  return id && `spec-${id.slice(0, 8)}`;
}

export async function findFileSystem(aws: Aws, CreationToken: string): Promise<string | undefined> {
  const found = await unlessNotFound((await aws.efs()).describeFileSystems({ CreationToken }));
  return found?.FileSystems?.find(({ LifeCycleState = "" }) => !LifeCycleState.startsWith("delet"))?.FileSystemId;
}

type Resolver = (sources: Sources, name: string) => string | undefined | Promise<string | undefined>;

const RESOLVERS: Readonly<Record<LaterKind, Resolver>> = {
  account: async ({ aws }) => (await aws.caller()).account,
  owner: ({ state }) => ownerInState(state),
  proxy_url: ({ project }) => project && revealed(project, project.spec.network?.proxy?.url),
  module_output: () => undefined,
  env: ({ project }, name) => project?.variables.get(name),
  env_toml: ({ project }, name) => JSON.stringify(project?.variables.get(name))?.slice(1, -1),
  cluster_version: ({ cluster }) => cluster?.version,
  cluster_endpoint: ({ cluster }) => cluster?.endpoint,
  cluster_host: ({ cluster }) => cluster?.endpoint?.replace("https://", ""),
  cluster_ca: ({ cluster }) => cluster?.certificateAuthority?.data,
  cluster_security_group: ({ cluster }) => cluster?.resourcesVpcConfig?.clusterSecurityGroupId,
  service_cidr: ({ cluster }) => serviceCidrOf(cluster),
  api_address: (sources) => serviceAddress(sources, 1),
  dns_address: (sources) => serviceAddress(sources, 10),
  issuer: issuerOf,
  oidc_provider: async (sources) => {
    const [issuer, { account }] = [issuerOf(sources), await sources.aws.caller()];
    return issuer && `arn:${sources.design.partition}:iam::${account}:oidc-provider/${issuer}`;
  },
  secrets_key: ({ cluster }) => cluster?.encryptionConfig?.[0]?.provider?.keyArn,
  vpc_id: ({ cluster }) => cluster?.resourcesVpcConfig?.vpcId,
  private_subnet: (sources, index) => subnetAt(sources, "private", Number(index)),
  public_subnet: (sources, index) => subnetAt(sources, "public", Number(index)),
  vpc_cidrs: async (sources) => (await vpcCidrs(sources))?.join(","),
  vpc_cidrs_toml: async (sources) => (await vpcCidrs(sources))?.join('", "'),
  vpc_ipv6_cidr: async (sources) => (await vpcCidrs(sources))?.find((range) => range.includes(":")),
  profile_role: async ({ aws }, arn) =>
    (await (await aws.iam()).getInstanceProfile({ InstanceProfileName: nameInArn(arn) })).InstanceProfile?.Roles?.[0]
      ?.Arn,
  pod_limit: async ({ aws, design }, name) => {
    const group = design.groups.find((one) => one.name === name);
    return group && (await readPrefixPodLimit(aws, group))?.toString();
  },
  file_system: ({ aws, design, state }, name) => {
    const token = design.storage.fileSystems.find((fileSystem) => fileSystem.name === name)?.awsName;
    return state ? state.get(fileSystemAddress({ name }))?.text("id") : token && findFileSystem(aws, token);
  },
};

function serviceCidrOf(cluster: Cluster | undefined): string | undefined {
  const { ipFamily, serviceIpv4Cidr, serviceIpv6Cidr } = cluster?.kubernetesNetworkConfig ?? {};
  return ipFamily === "ipv6" ? serviceIpv6Cidr : serviceIpv4Cidr;
}

function serviceAddress({ cluster }: Sources, offset: number): string | undefined {
  const cidr = serviceCidrOf(cluster);
  const range = cidr === undefined ? undefined : parseCidr(cidr);
  return range && hostAt(range, offset);
}

/** Those of a VPC that Hawser did not make come from the spec or the lock, and are no placeholders. */
async function subnetAt({ aws, design, cluster }: Sources, tier: Tier, index: number): Promise<string | undefined> {
  const vpc = cluster?.resourcesVpcConfig?.vpcId;
  const range = design.network.brought ? undefined : design.network.ranges[tier][index];
  if (!vpc || !range) return undefined;
  const ec2 = await aws.ec2();
  const subnets = await allPages(
    (NextToken) => ec2.describeSubnets({ Filters: [{ Name: "vpc-id", Values: [vpc] }], NextToken }),
    (page) => page.Subnets,
  );
  return subnets.find(({ CidrBlock }) => CidrBlock === range)?.SubnetId;
}

function issuerOf({ cluster }: Sources): string | undefined {
  return cluster?.identity?.oidc?.issuer?.replace("https://", "");
}

async function vpcCidrs({ aws, design, cluster }: Sources): Promise<readonly string[] | undefined> {
  return (
    cluster &&
    (await readVpc(aws, answered(cluster.resourcesVpcConfig?.vpcId, "the cluster's VPC"), design.ipFamily))?.cidrs
  );
}
