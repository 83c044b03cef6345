import { nameInArn } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";

/** The account as nodes and pods meet it. moto/snapshot.py fills it. */
export interface View {
  readonly regions: Table<RegionView>;
  readonly principals: readonly Principal[];
  /** ARNs. */
  readonly instanceProfiles: readonly string[];
  /** The ARN of the role in each instance profile that has one, by the profile's ARN. */
  readonly profileRoles: Table<string>;
  /** Client ids, by the ARN of an OIDC provider. */
  readonly audiences: Table<readonly string[]>;
}

export type Table<T> = Readonly<Record<string, T>>;

export interface RegionView {
  readonly subnets: Table<Subnet>;
  readonly securityGroups: Table<{ vpcId: string; ingress: readonly Rule[]; egress: readonly Rule[] }>;
  readonly endpoints: readonly VpcEndpoint[];
  /** The running ones. */
  readonly instances: Table<Instance>;
  readonly templates: Table<{ name: string; defaultVersion: number; versions: readonly TemplateVersion[] }>;
  readonly scalingGroups: Table<ScalingGroup>;
  readonly images: Table<ImageTraits>;
  readonly keyPairs: readonly string[];
  readonly keys: readonly Key[];
  readonly mountTargets: readonly MountTarget[];
}

export interface Subnet {
  readonly vpcId: string;
  readonly vpcCidrs: readonly string[];
  readonly vpcResolves: boolean;
  readonly cidr: string;
  readonly ipv6Cidr?: string;
  /** Whether a new interface gets an IPv6 address unasked. */
  readonly assignsIpv6?: boolean;
  /** Where `::/0` leads. */
  readonly ipv6Route?: "internet-gateway" | "egress-only" | "elsewhere";
  /** The ranges that its table sends to a transit or VPN gateway that is attached to the VPC. */
  readonly remoteRoutes?: readonly string[];
  readonly zone: string;
  readonly zoneId: string;
  readonly assignsPublicIp: boolean;
  readonly routeTableId?: string;
  readonly defaultRoute?:
    | { via: "internet-gateway" | "elsewhere" }
    | { via: "nat"; subnetId: string; publicIp?: string };
}

export interface Rule {
  readonly protocol: string;
  readonly from?: number;
  readonly to?: number;
  readonly cidr?: string;
  readonly groupId?: string;
  readonly prefixListId?: string;
}

export interface VpcEndpoint {
  readonly vpcId: string;
  readonly service: string;
  readonly privateDns: boolean;
  readonly routeTableIds: readonly string[];
  readonly subnetIds: readonly string[];
  readonly groupIds: readonly string[];
}

export interface Hardware {
  readonly architectures: readonly string[];
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly interfaces: number;
  readonly addressesPerInterface: number;
  readonly isNitro?: boolean;
  readonly gpus?: number;
}

export interface Instance {
  readonly type: string;
  readonly hardware?: Hardware;
  readonly imageId: string;
  readonly subnetId: string;
  readonly address: string;
  readonly ipv6Address?: string;
  readonly isSpot?: boolean;
  /** The name of the cluster whose Auto Mode runs it. */
  readonly managedFor?: string;
  readonly publicIp?: string;
  readonly dnsName: string;
  readonly groupIds: readonly string[];
  readonly roleArn?: string;
  /** 0 where the metadata service is off. */
  readonly metadataHops: number;
  /** In base64. */
  readonly userData: string;
  readonly tags: Table<string>;
}

export interface TemplateVersion {
  readonly number: number;
  readonly imageId?: string;
  readonly instanceType?: string;
  readonly userData: string;
  readonly groupIds: readonly string[];
  readonly subnetId?: string;
  readonly publicIp?: boolean;
  /** A name or an ARN. */
  readonly profile?: string;
  readonly keyPair?: string;
  readonly kmsKeys: readonly string[];
  /** In GiB, by device. */
  readonly diskSizes: Table<number>;
  readonly isSpot: boolean;
  /** What it gives to the things that it launches, by their type. */
  readonly tags: Table<Table<string>>;
}

export interface Size {
  readonly minSize: number;
  readonly maxSize: number;
  readonly desiredSize: number;
}

export interface ScalingGroup {
  readonly size: Size;
  readonly capacity: number;
  readonly subnetIds: readonly string[];
  readonly template?: TemplateVersion;
  readonly instanceType?: string;
  readonly hardware?: Hardware;
  readonly weight?: string;
  readonly spot: boolean;
  readonly launches: boolean;
  readonly instanceIds: readonly string[];
  /** Why the last launch failed, if it did. */
  readonly failure?: string;
}

export interface ImageTraits {
  readonly family: "al2023" | "bottlerocket" | "windows";
  readonly arch: "x86_64" | "arm64";
  /** A stand-in has none, and takes its cluster's. */
  readonly kubernetes?: string;
}

export interface Key {
  readonly arn: string;
  readonly aliases: readonly string[];
  readonly state: string;
  readonly policy: string;
}

export interface MountTarget {
  readonly fileSystemId: string;
  readonly subnetId: string;
  readonly address: string;
  readonly groupIds: readonly string[];
}

/** A role or a user. */
export interface Principal {
  readonly arn: string;
  readonly id: string;
  readonly trust?: string;
  readonly policies: readonly { name: string; text: string }[];
  readonly boundary?: { name: string; text: string };
  readonly accessKeys: Table<string>;
}

/** IAM as a region knows it. Each partition has its own, so a name may stand for another thing in each. */
export function iamIn(view: View, region: string): Pick<View, "principals" | "instanceProfiles"> {
  const isHere = (arn: string): boolean => arn.startsWith(`arn:${partitionOf(region).name}:`);
  return {
    principals: view.principals.filter(({ arn }) => isHere(arn)),
    instanceProfiles: view.instanceProfiles.filter(isHere),
  };
}

/** The ARN of an instance profile that is given by its name or by its ARN. */
export function findProfile(view: View, region: string, profile: string | undefined): string | undefined {
  return iamIn(view, region).instanceProfiles.find((arn) => arn === profile || nameInArn(arn) === profile);
}

export function regionIn(view: View, region: string): RegionView {
  const found = view.regions[region];
  if (!found) throw new Error(`The region ${region} was never opened.`);
  return found;
}

export interface TemplateReference {
  readonly id?: string;
  readonly name?: string;
  /** A number, `$Latest` or `$Default`. @default $Default */
  readonly version?: string;
}

export function findTemplate(
  region: RegionView,
  asked: TemplateReference,
): { id: string; name: string; version: TemplateVersion } | undefined {
  const [id, template] =
    Object.entries(region.templates).find(([id, { name }]) => (asked.id ? id === asked.id : name === asked.name)) ?? [];
  if (!id || !template) return undefined;
  const aliases: Table<number | undefined> = {
    $Default: template.defaultVersion,
    $Latest: template.versions.at(-1)?.number,
  };
  const number = aliases[asked.version || "$Default"] ?? Number(asked.version);
  const version = template.versions.find((one) => one.number === number);
  return version && { id, name: template.name, version };
}

/** By id, ARN, alias or alias ARN. */
export function findKey(region: RegionView, reference: string): Key | undefined {
  const names = (key: Key): string[] => {
    const scope = key.arn.slice(0, key.arn.lastIndexOf(":") + 1);
    return [
      key.arn,
      key.arn.slice(key.arn.indexOf("/") + 1),
      ...key.aliases.flatMap((alias) => [alias, scope + alias]),
    ];
  };
  return region.keys.find((key) => names(key).includes(reference));
}
