import type { Design } from "../../design/design.ts";
import type { LaterKind } from "../../design/later.ts";
import type { Tier } from "../../design/network.ts";
import { all, type Facts, type Id, itemsOf, known, type Listing, pending, Unreadable } from "../../facts/index.ts";
import type { Path } from "../../spec/source.ts";
import { hostAt, parseCidr } from "../../values/cidr.ts";
import type { Location } from "../../values/finding.ts";
import { fillPlaceholders, type Reference } from "../../values/placeholder.ts";
import type { Surroundings } from "../surroundings.ts";

export interface DesignOptions {
  readonly locate: (path: Path) => Location;
  /** What was read of the things that the design brings. Without it they are unreadable. */
  readonly surroundings?: Surroundings;
}

/** A design whose placeholders are filled: with the real value where it was read, and else with a `pending()` mark. */
export interface Reading extends DesignOptions {
  readonly design: Design;
  readonly live: Facts;
  /** The value of a placeholder that the design need not hold. */
  later(kind: LaterKind, name?: string): string;
}

export const NOT_READ = new Unreadable("It is in your account, which only `check --live`, `plan` and `apply` read.");

/** Stands for a pod limit that is looked up during the apply. A mark would not do, since TOML needs a number there. */
export const LATER_POD_LIMIT = 0;

export function subnetId(tier: Tier, zone: number | string): Id {
  return pending(`subnet.${tier}.${zone}`);
}

export function startReading(design: Design, options: DesignOptions): Reading {
  const valueFor = resolver(design, options.surroundings);
  return {
    ...options,
    design: fillPlaceholders(design, valueFor),
    live: options.surroundings?.facts ?? {},
    later: (kind, name = "") => valueFor({ kind, name }),
  };
}

/** A listing that is the whole of it in a new cluster, and only an addition to an existing one. */
export function ownListing<T>({ design }: Reading, items: readonly T[]): Listing<T> {
  return design.controlPlane && !design.isImported ? all(items) : { items, complete: NOT_READ };
}

function resolver(design: Design, surroundings: Surroundings | undefined): (reference: Reference) => string {
  const { cluster, vpcs, account: caller } = surroundings?.facts ?? {};
  const account = design.account ?? known(caller) ?? pending("account");
  const issuer = known(cluster?.issuer) ?? pending("issuer");
  const serviceCidr = known(cluster?.serviceCidr);
  const services = parseCidr(serviceCidr);
  const vpcCidrs = itemsOf(itemsOf(vpcs)[0]?.cidrs);
  const values: Readonly<Partial<Record<LaterKind, string>>> = {
    account,
    issuer,
    oidc_provider: `arn:${design.partition}:iam::${account}:oidc-provider/${issuer}`,
    secrets_key: `arn:${design.partition}:kms:${design.region}:${account}:key/${pending("secrets_key")}`,
    cluster_version: known(cluster?.version),
    cluster_endpoint: known(cluster?.endpoint),
    cluster_host: known(cluster?.endpoint)?.replace("https://", ""),
    cluster_ca: known(cluster?.certificateAuthority),
    cluster_security_group: known(cluster?.clusterSecurityGroup),
    service_cidr: serviceCidr,
    api_address: services && hostAt(services, 1),
    dns_address: services && hostAt(services, 10),
    vpc_cidrs: vpcCidrs.join(",") || undefined,
    vpc_cidrs_toml: vpcCidrs.join('", "') || undefined,
    pod_limit: String(LATER_POD_LIMIT),
  };
  return ({ kind, name }) => {
    if (kind === "private_subnet" || kind === "public_subnet")
      return subnetId(kind === "public_subnet" ? "public" : "private", name);
    const value = kind === "profile_role" ? known(surroundings?.profiles.get(name))?.role : values[kind as LaterKind];
    return value ?? pending(name ? `${kind}.${name}` : kind);
  };
}
