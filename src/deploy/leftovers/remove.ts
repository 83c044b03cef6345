import type { IpPermission } from "@aws-sdk/client-ec2";
import { errorCode, isNotFound, unlessNotFound } from "../../clients/aws/errors.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { HawserError, messageOf } from "../../values/failure.ts";
import { type Watching, waitOut } from "../waiting.ts";
import { findLeftovers, type Leftover, type LeftoverScope, securityGroupsIn } from "./find.ts";

export interface Removal {
  readonly removed: Leftover[];
  /** What AWS would not delete, with its reason. A load balancer under deletion protection is among these. */
  readonly remaining: (Leftover & { readonly reason: string })[];
}

/** A deleted load balancer takes a few minutes to let go of its groups. */
const PATIENCE = 5 * 60_000;
const IN_USE = /DependencyViolation|InUse/;

/** Deletes what `findLeftovers` finds. It needs no API server, and may be called again as nodes and the cluster go. */
export async function removeLeftovers(aws: Aws, options: LeftoverScope & Watching): Promise<Removal> {
  const removed = new Map<string, Leftover>();
  let remaining: Removal["remaining"] = [];
  const sweep = async (): Promise<string | undefined> => {
    const busy: string[] = [];
    remaining = [];
    for (const leftover of await findLeftovers(aws, options)) {
      options.signal?.throwIfAborted();
      if (removed.has(leftover.id)) continue;
      try {
        await remove(aws, leftover, options.vpcId);
        removed.set(leftover.id, leftover);
        options.onProgress?.(`deleted ${leftover.kind} ${leftover.id}`);
      } catch (error) {
        if (error instanceof HawserError) throw error;
        if (!isNotFound(error)) remaining.push({ ...leftover, reason: messageOf(error) });
        if (IN_USE.test(errorCode(error))) busy.push(`${leftover.kind} ${leftover.id}`);
      }
    }
    // Something that was refused outright goes on holding the rest, so waiting would be in vain.
    return busy.length > 0 && busy.length === remaining.length ? `${busy[0]} is still in use` : undefined;
  };
  await waitOut(sweep, { ...options, patience: options.patience ?? PATIENCE });
  return { removed: [...removed.values()], remaining };
}

async function remove(aws: Aws, { kind, id }: Leftover, vpcId: string): Promise<unknown> {
  switch (kind) {
    case "classic load balancer":
      return (await aws.elb()).deleteLoadBalancer({ LoadBalancerName: id });
    case "load balancer":
      return (await aws.elbv2()).deleteLoadBalancer({ LoadBalancerArn: id });
    case "target group":
      return (await aws.elbv2()).deleteTargetGroup({ TargetGroupArn: id });
    case "network interface":
      return (await aws.ec2()).deleteNetworkInterface({ NetworkInterfaceId: id });
    case "security group":
      await revokeRulesNaming(aws, id, vpcId);
      return (await aws.ec2()).deleteSecurityGroup({ GroupId: id });
  }
}

/** A group cannot go while another's rule names it. Only that part of each rule is revoked. */
async function revokeRulesNaming(aws: Aws, id: string, vpcId: string): Promise<void> {
  const ec2 = await aws.ec2();
  const naming = (rules: readonly IpPermission[] = []): IpPermission[] =>
    rules
      .filter(({ UserIdGroupPairs }) => UserIdGroupPairs?.some(({ GroupId }) => GroupId === id))
      .map(({ IpProtocol, FromPort, ToPort }) => ({
        IpProtocol,
        FromPort,
        ToPort,
        UserIdGroupPairs: [{ GroupId: id }],
      }));
  for (const { GroupId, IpPermissions, IpPermissionsEgress } of await securityGroupsIn(aws, vpcId)) {
    if (GroupId === id) continue;
    const [ingress, egress] = [naming(IpPermissions), naming(IpPermissionsEgress)];
    if (ingress.length > 0) await unlessNotFound(ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions: ingress }));
    if (egress.length > 0) await unlessNotFound(ec2.revokeSecurityGroupEgress({ GroupId, IpPermissions: egress }));
  }
}
