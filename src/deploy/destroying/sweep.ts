import { setTimeout as sleep } from "node:timers/promises";
import { describeCluster } from "../../clients/aws/cluster.ts";
import { isAccessDenied } from "../../clients/aws/errors.ts";
import type { Design } from "../../design/design.ts";
import { CLUSTER, VPC } from "../../render/addresses.ts";
import { messageOf } from "../../values/failure.ts";
import type { Observed } from "../planning/observed.ts";
import type { Run } from "../run.ts";
import { leftByKarpenter, leftInterfaces, leftSecurityGroups } from "./ec2-leftovers.ts";
import type { Leftover, Scope } from "./leftover.ts";
import { leftLoadBalancers } from "./load-balancers.ts";

const PAUSE_MS = 10_000;

/** Removes what the cluster left in its VPC. More of it comes loose as nodes end, so it sweeps while the engine works. */
export class Sweeper {
  readonly scope: Scope;
  private readonly run: Run;
  private readonly told = new Set<string>();

  /** Undefined where the spec has no cluster of its own, or nothing proves that it ever had one. */
  static of(run: Run, design: Design, { state }: Observed, clusterName: string): Sweeper | undefined {
    const vpcId = state.get(CLUSTER)?.text("vpc_config.0.vpc_id") ?? state.get(VPC)?.text("id");
    if (!design.controlPlane || !vpcId) return undefined;
    const brought = [design.controlPlane.securityGroups].flat().filter((id) => typeof id === "string");
    const spared = [
      ...state.texts("aws_security_group", "id"),
      ...state.textsOfModule("aws_security_group", "id"),
      ...brought,
      ...design.controlPlane.nodeSecurityGroups,
    ];
    return new Sweeper(run, { clusterName, vpcId, spared });
  }

  private constructor(run: Run, scope: Scope) {
    this.run = run;
    this.scope = scope;
  }

  async find(): Promise<Leftover[]> {
    const { aws } = this.run;
    const [ec2, cluster] = await Promise.all([aws.ec2(), describeCluster(aws, this.scope.clusterName)]);
    // EKS deletes the group that it made, unless something held it at that moment.
    const scope = {
      ...this.scope,
      spared: this.scope.spared.concat(cluster?.resourcesVpcConfig?.clusterSecurityGroupId ?? []),
    };
    const lists = [
      leftByKarpenter(ec2, scope),
      leftLoadBalancers(aws, scope),
      leftInterfaces(ec2, scope),
      leftSecurityGroups(ec2, scope),
    ];
    return (await Promise.all(lists.map((list) => list.catch((error: unknown) => this.withoutRight(error))))).flat();
  }

  /** Returns why each thing that is still there could not go. It may be held only for now. */
  async sweep(): Promise<string[]> {
    const failures: string[] = [];
    for (const { subject, remove } of await this.find()) {
      try {
        await remove();
        this.tell(`Removed the ${subject}, which the cluster left.`);
      } catch (error) {
        failures.push(`The ${subject} is left: ${messageOf(error)}`);
      }
    }
    return failures;
  }

  async during(work: () => Promise<void>): Promise<string[]> {
    const stop = new AbortController();
    await this.sweep();
    const sweeping = (async (): Promise<void> => {
      while (await sleep(PAUSE_MS, true, { signal: stop.signal }).catch(() => false))
        await this.sweep().catch(() => {});
    })();
    try {
      await work();
    } finally {
      stop.abort();
      await sweeping;
    }
    return this.sweep();
  }

  private withoutRight(error: unknown): never[] {
    if (!isAccessDenied(error)) throw error;
    this.tell(`Some of what the cluster left cannot be looked for: ${messageOf(error)}`);
    return [];
  }

  private tell(message: string): void {
    if (!this.told.has(message)) this.run.emit({ type: "note", message });
    this.told.add(message);
  }
}
