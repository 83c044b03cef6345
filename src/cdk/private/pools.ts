// What the pools of Karpenter and of Auto Mode have in common.
import { Token } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type { Construct, IDependable } from "constructs";
import { DEFAULT_LIMITS, type Placement, type PoolSettings, requirementsOf } from "../../eks/pools.ts";
import type { KarpenterPoolOptions } from "../pool-props.ts";
import type { Link } from "./link.ts";
import { entryTypeOf, taintsOf } from "./node-settings.ts";
import { SOME_IMAGE } from "./spec-rules.ts";

type Pool = KarpenterPoolOptions;

export function poolSettings(scope: Construct, name: string, pool: Pool, labelDomain: string): PoolSettings {
  const choice = { ...pool, instanceTypes: pool.instanceTypes?.map(String) };
  const limits = pool.limits && Object.entries(pool.limits).map(([resource, amount]) => [resource, String(amount)]);
  return {
    name,
    labels: pool.labels ?? {},
    taints: taintsOf(scope, pool),
    requirements: requirementsOf(choice, labelDomain, systemOf(pool)),
    limits: limits ? Object.fromEntries(limits) : DEFAULT_LIMITS,
    weight: pool.weight,
    disruption: pool.disruption ?? {},
  };
}

export function systemOf(pool: Pool): "linux" | "windows" {
  return entryTypeOf(pool) === "EC2_WINDOWS" ? "windows" : "linux";
}

function subnetsOf(scope: Construct, link: Link, pool: Pool): ec2.SelectedSubnets {
  return link.need(scope, "vpc", link.traits.vpc).selectSubnets(pool.vpcSubnets ?? link.traits.subnets);
}

export function placementOf(scope: Construct, link: Link, pool: Pool): Placement {
  const clusterGroup = link.need(scope, "clusterSecurityGroupId", link.traits.securityGroupId);
  return {
    subnetIds: subnetsOf(scope, link, pool).subnetIds,
    securityGroups: [...(pool.securityGroups ?? []).map(({ securityGroupId }) => securityGroupId), clusterGroup],
  };
}

export function routesOf(scope: Construct, link: Link, pool: Pool): IDependable {
  return subnetsOf(scope, link, pool).internetConnectivityEstablished;
}

/** The pool as a spec would have it, but for what is a construct here. */
export function asInSpec(pool: Pool): object {
  const { vpcSubnets: _, securityGroups: __, release: ___, ...plain } = pool;
  const { instanceTypes, imageFamily: family, ami, disk, detailedMonitoring: monitoring, ...same } = plain;
  return {
    ...same,
    monitoring,
    instanceTypes: instanceTypes?.map(String),
    image:
      (family ?? ami) === undefined ? undefined : { family, id: ami && (Token.isUnresolved(ami) ? SOME_IMAGE : ami) },
    disk: disk && { ...disk, key: undefined },
  };
}
