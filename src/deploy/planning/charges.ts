import type { State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { supportOf } from "../../eks/versions.ts";
import { CLUSTER } from "../../render/addresses.ts";
import type { Charge } from "./plan-model.ts";

const HOURS_PER_MONTH = 730;

/** List prices in us-east-1, in dollars per hour. A NAT gateway's includes its public address. */
const HOURLY = {
  "control plane": 0.1,
  "extended support": 0.5,
  "NAT gateway": 0.05,
  "interface endpoint in one zone": 0.01,
} as const;

type Counts = Readonly<Record<keyof typeof HOURLY, number>>;

function isExtended(version: string | undefined, today: Date): number {
  return Number(version !== undefined && supportOf(version, today.toISOString().slice(0, 10)) !== "standard");
}

function countsInState(state: State, today: Date): Counts {
  const zonesOf = (subnets: unknown): number => (Array.isArray(subnets) ? subnets.length : 0);
  return {
    "control plane": Number(state.get(CLUSTER) !== undefined),
    "extended support": isExtended(state.get(CLUSTER)?.text("version"), today),
    "NAT gateway": state.ofType("aws_nat_gateway").length,
    "interface endpoint in one zone": state
      .ofType("aws_vpc_endpoint")
      .reduce((sum, one) => sum + zonesOf(one.value("subnet_ids")), 0),
  };
}

function countsInDesign({ controlPlane, network }: Design, today: Date): Counts {
  const vpc = network.brought ? undefined : network;
  return {
    "control plane": Number(controlPlane !== undefined),
    "extended support": isExtended(controlPlane?.version, today),
    "NAT gateway": vpc ? { none: 0, single: 1, "per-zone": vpc.zoneCount }[vpc.nat] : 0,
    "interface endpoint in one zone": vpc
      ? vpc.endpoints.reduce(
          (sum, { service, zones }) => sum + (service === "s3" ? 0 : (zones?.length ?? vpc.zoneCount)),
          0,
        )
      : 0,
  };
}

/** How the fixed charges change from a state to a design, or to nothing. Nodes, disks and traffic are not fixed. */
export function chargesOf(state: State, design: Design | undefined, today: Date): Charge[] {
  const before = countsInState(state, today);
  const after = design && countsInDesign(design, today);
  return (Object.keys(HOURLY) as Array<keyof Counts>)
    .map((item) => ({ item, count: (after?.[item] ?? 0) - before[item] }))
    .filter(({ count }) => count !== 0)
    .map(({ item, count }) => ({
      item,
      count,
      dollarsPerMonth: Math.round(count * HOURLY[item] * HOURS_PER_MONTH * 100) / 100,
    }));
}
