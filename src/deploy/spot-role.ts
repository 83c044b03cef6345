import { isAccessDenied, unlessDenied, unlessNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import { computeOf } from "../design/compute/compute.ts";
import type { Design } from "../design/design.ts";
import { SPOT_SERVICE } from "../eks/karpenter.ts";
import { admits, CAPACITY_TYPE_LABEL } from "../eks/pools.ts";
import { KARPENTER_QUEUE } from "../render/addresses.ts";
import { messageOf } from "../values/failure.ts";
import type { PlanChange } from "./planning/plan-model.ts";

export const SPOT_ROLE = "AWSServiceRoleForEC2Spot";

// All of an account's spot instances share this role, so it is in no state, and is never deleted. Karpenter's own role may
// not make it.

/** Where the role may not be read, making it is the only way to be sure. That is tried once, with the first pool. */
export async function lacksSpotRole(aws: Aws, design: Design, state: State): Promise<boolean> {
  const pools = computeOf(design, "karpenter").flatMap((karpenter) => karpenter.pools);
  if (!pools.some(({ requirements }) => admits(requirements, CAPACITY_TYPE_LABEL, "spot"))) return false;
  const isAbsent = unlessNotFound((await aws.iam()).getRole({ RoleName: SPOT_ROLE })).then(
    (found) => found === undefined,
  );
  return (await unlessDenied(isAbsent)) ?? !state.get(KARPENTER_QUEUE);
}

/** Returns a note if it could not, since Karpenter then falls back to on-demand instances. */
export async function makeSpotRole(aws: Aws): Promise<string[]> {
  try {
    await (await aws.iam()).createServiceLinkedRole({ AWSServiceName: SPOT_SERVICE });
    return [];
  } catch (error) {
    if (/has been taken/.test(messageOf(error))) return [];
    if (!isAccessDenied(error)) throw error;
    return [`No spot instance launches without the role ${SPOT_ROLE}, and it could not be made. ${messageOf(error)}`];
  }
}

export const SPOT_ROLE_CHANGE: PlanChange = {
  half: "aws",
  action: "create",
  subject: `service-linked role ${SPOT_ROLE}`,
  step: "Roles",
  details: ["the whole account shares it, so Hawser will never delete it"],
};
