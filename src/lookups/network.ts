import { unlessDenied, unlessNotFound } from "../clients/aws/errors.ts";
import { zonesOffering } from "../clients/aws/offerings.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import { lookupsFor } from "../design/lookups.ts";
import { DEFAULT_ZONE_COUNT } from "../design/network.ts";
import { serviceOfEndpoint } from "../eks/endpoints.ts";
import { REFUSED_ZONE_IDS } from "../eks/zones.ts";
import type { Project } from "../project/project.ts";
import type { Lock } from "../spec/lock.ts";
import { refuse } from "../spec/parse.ts";
import { compareCidrs, parseCidr } from "../values/cidr.ts";

/** The zones of the subnets that exist, in the order in which they were given their ranges. */
export function zonesInState(state: State, region: string): string[] {
  return state
    .ofType("aws_subnet")
    .filter(({ label, key }) => label === "private" && String(key).startsWith(region))
    .map((subnet) => ({ key: subnet.key, range: parseCidr(subnet.text("cidr_block")) }))
    .sort((a, b) => (a.range && b.range ? compareCidrs(a.range, b.range) : 0))
    .map(({ key }) => String(key));
}

export async function lockZones(
  aws: Aws,
  project: Project,
  known: readonly string[] | undefined,
): Promise<string[] | undefined> {
  const wanted = project.spec.network?.zones;
  if (Array.isArray(wanted) && wanted.join() === known?.join()) return wanted;
  if (!Array.isArray(wanted) && known && (wanted === undefined || wanted === known.length)) return [...known];
  const usable = await usableZones(aws);
  const zones = Array.isArray(wanted)
    ? wanted
    : [...new Set([...(known ?? []), ...(await bestFirst(aws, usable, project))])].slice(
        0,
        wanted ?? DEFAULT_ZONE_COUNT,
      );
  const isEnough = Array.isArray(wanted) ? zones.every((zone) => usable.includes(zone)) : zones.length >= (wanted ?? 2);
  const message = `${JSON.stringify(wanted)} cannot be had: in this account EKS can use ${usable.join(", ")}. Choose among them.`;
  refuse(project, isEnough ? [] : [{ path: ["network", "zones"], message }]);
  return zones;
}

async function usableZones(aws: Aws): Promise<string[]> {
  const { AvailabilityZones = [] } = await (await aws.ec2()).describeAvailabilityZones({});
  return AvailabilityZones.filter(({ State, ZoneType }) => State === "available" && ZoneType === "availability-zone")
    .filter(({ ZoneId = "" }) => !REFUSED_ZONE_IDS.includes(ZoneId))
    .flatMap(({ ZoneName }) => ZoneName ?? [])
    .sort();
}

/** The zones that have the most of the spec's instance types come first. */
async function bestFirst(aws: Aws, zones: readonly string[], project: Project): Promise<string[]> {
  const { instanceTypes } = lookupsFor(project.spec);
  const offers = await Promise.all(instanceTypes.map((type) => unlessDenied(zonesOffering(aws, type))));
  const score = (zone: string): number => offers.filter((offer) => offer?.includes(zone)).length;
  return zones.toSorted((a, b) => score(b) - score(a));
}

/** Undefined for a VPC that does not exist, which the checks report. */
export async function readVpc(aws: Aws, id: string, ipFamily: string | undefined): Promise<Lock["vpc"]> {
  const ec2 = await aws.ec2();
  const vpc = (await unlessNotFound(ec2.describeVpcs({ VpcIds: [id] })))?.Vpcs?.[0];
  if (!vpc) return undefined;
  const Filters = [{ Name: "vpc-id", Values: [id] }];
  // Through the proxy an AWS host works with or without an endpoint, so endpoints that may not be read count as none.
  const endpoints = await unlessDenied(
    allPages(
      (NextToken) => ec2.describeVpcEndpoints({ Filters, NextToken }),
      (page) => page.VpcEndpoints,
    ),
  );
  const services = (endpoints ?? [])
    .filter(
      ({ State, VpcEndpointType, PrivateDnsEnabled }) =>
        /^available$/i.test(State ?? "") && (VpcEndpointType === "Gateway" || PrivateDnsEnabled),
    )
    .flatMap(({ ServiceName = "" }) => serviceOfEndpoint(ServiceName, aws.region) ?? []);
  const cidrs = (vpc.CidrBlockAssociationSet ?? []).filter(
    ({ CidrBlockState }) => CidrBlockState?.State === "associated",
  );
  const ipv6 = (ipFamily === "ipv6" ? (vpc.Ipv6CidrBlockAssociationSet ?? []) : [])
    .filter(({ Ipv6CidrBlockState }) => Ipv6CidrBlockState?.State === "associated")
    .flatMap(({ Ipv6CidrBlock }) => Ipv6CidrBlock ?? []);
  return {
    id,
    cidrs: [...cidrs.flatMap(({ CidrBlock }) => CidrBlock ?? []), ...ipv6],
    endpoints: [...new Set(services)].sort(),
  };
}

/** For each of the user's file systems, the zones whose mount target is not Hawser's. */
export async function readMountTargets(aws: Aws, { spec }: Project, state: State): Promise<Lock["mountTargets"]> {
  const ids = Object.values(spec.storage ?? {}).flatMap((storage) =>
    storage.type === "efs" ? (storage.fileSystem ?? []) : [],
  );
  if (ids.length === 0) return undefined;
  const efs = await aws.efs();
  const ours = state.texts("aws_efs_mount_target", "id");
  const zonesOf = async (FileSystemId: string): Promise<[string, string[]]> => {
    const targets = await unlessNotFound(
      allPages(
        (Marker) => efs.describeMountTargets({ FileSystemId, Marker }),
        (page) => page.MountTargets,
      ),
    );
    const theirs = (targets ?? []).filter(({ MountTargetId = "" }) => !ours.includes(MountTargetId));
    return [FileSystemId, theirs.flatMap(({ AvailabilityZoneName }) => AvailabilityZoneName ?? []).sort()];
  };
  return Object.fromEntries(await Promise.all(ids.map(zonesOf)));
}
