import type { Construct } from "constructs";
import { devicesOf, imageParameters } from "../../eks/images.ts";
import { PREFIX_DELEGATION } from "../../eks/instance-types.ts";
import { ec2NodeClass, KARPENTER_LABELS, type NodeClassSettings, splitKubeletConfig } from "../../eks/karpenter.ts";
import { nodePool, type PoolSettings } from "../../eks/pools.ts";
import { poolUserData } from "../../eks/user-data/pool.ts";
import type { Disk } from "../../eks/volumes.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { KarpenterPoolOptions } from "../pool-props.ts";
import { askAccount } from "./account-resources.ts";
import { DISK_SIZE } from "./disk.ts";
import type { Link } from "./link.ts";
import { asInSpec, placementOf, poolSettings, systemOf } from "./pools.ts";
import { proxyOf } from "./proxy.ts";
import { checkAsInSpec } from "./spec-rules.ts";
import { checkedScript, usesPrefixDelegation } from "./user-data.ts";
import { checkText, checkUnused, fail } from "./validate.ts";

export interface MadePool {
  readonly settings: PoolSettings;
  readonly os: "linux" | "windows";
  /** Its class, and itself. */
  readonly objects: readonly KubeObject[];
}

export function checkPool(scope: Construct, link: Link, name: string, pool: KarpenterPoolOptions): void {
  const [at, names] = [["karpenter", "pools", name], { image: "imageFamily", monitoring: "detailedMonitoring" }];
  checkAsInSpec(scope, link, { at, under: at.slice(1), value: asInSpec(pool), names });
  for (const prop of ["preBootstrap", "postBootstrap"] as const) checkedScript(scope, prop, pool[prop]);
  if (pool.ami) checkUnused(scope, pool, ["release"], "ami is given");
  if (systemOf(pool) === "windows") checkUnused(scope, pool, ["release"], "AWS withdraws old images of Windows");
  const cure = "Write it as AWS publishes it, such as 1.36.1-20261210 or, for Bottlerocket, 1.62.0-5a1d2c3b.";
  if (pool.release !== undefined) checkText(scope, `pools.${name}.release`, pool.release, /^\d+\.\d+\.\d+-\w+$/, cure);
}

export function karpenterPool(
  scope: Construct,
  link: Link,
  { name, pool, profile }: { readonly name: string; readonly pool: KarpenterPoolOptions; readonly profile: string },
): MadePool {
  const { imageFamily: family = "al2023" } = pool;
  const os = systemOf(pool);
  // The controller counts one address for a pod, and knows nothing of prefixes.
  const hasPrefixes = os === "linux" && (link.traits.ipFamily === "ipv6" || usesPrefixDelegation(link));
  const maxPods = pool.maxPods ?? (hasPrefixes ? PREFIX_DELEGATION.cap : undefined);
  const nodeClass = ec2NodeClass({
    ...placementOf(scope, link, pool),
    name,
    instanceProfile: profile,
    image: imageOf(scope, link, pool),
    disks: disksOf(pool),
    metadataHopLimit: pool.metadataHopLimit ?? 1,
    monitoring: pool.detailedMonitoring ?? false,
    kubelet: { ...(maxPods !== undefined && { maxPods }), ...splitKubeletConfig(pool.kubelet?.config).inClass },
    userData: poolUserData(family, pool, proxyOf(scope, link)),
    tags: { Name: `${link.name}-${name}`, ...pool.tags },
  });
  const settings = poolSettings(scope, name, pool, KARPENTER_LABELS);
  return { settings, os, objects: [nodeClass, nodePool(settings, nodeClass)] };
}

/** With `latest`, each image that AWS publishes would replace the nodes, at a time that nobody chose. */
function imageOf(scope: Construct, link: Link, pool: KarpenterPoolOptions): NodeClassSettings["image"] {
  const { imageFamily: family = "al2023", ami: id, release } = pool;
  if (id || release || systemOf(pool) === "windows") return { family, id, release };
  const version = link.traits.version ?? fail(scope, "The cluster's version is not known. Give the pool a release.");
  const Parameter = imageParameters({ family, architecture: "x86_64", accelerator: "none" }, version).release as string;
  const asked = askAccount(scope, link, { name: "Image", rights: "Images", properties: { Family: family, Parameter } });
  return { family, alias: asked.getAttString("Alias") };
}

function disksOf({ imageFamily = "al2023", disk = {} }: KarpenterPoolOptions): Disk[] {
  const { size = DISK_SIZE, type = "gp3", iops, throughput } = disk;
  const { data, system } = devicesOf(imageFamily);
  const key = disk.key?.keyArn;
  return [
    ...(system ? [{ device: system, type: "gp3", key }] : []),
    { device: data, size, type, iops, throughput, key },
  ];
}
