import { BUILT_IN_NAMESPACES } from "../values/kubernetes-names.ts";
import type { WantedState } from "../values/wanted-state.ts";
import { AWS_AUTH } from "./aws-auth/config-map.ts";
import { claimsFor, mergeRows } from "./aws-auth/merge.ts";
import { type Change, changeOf } from "./change.ts";
import { withDefaultMark } from "./default-class.ts";
import { environmentChange } from "./environment.ts";
import { creationOf, inApplyOrder } from "./objects.ts";

/** The plan for a cluster that does not exist yet. */
export function planFirstApply(wanted: WantedState): Change[] {
  const { details } = mergeRows({}, { wanted: claimsFor(wanted.awsAuth), own: [], others: [], prune: false });
  const objects = inApplyOrder(wanted.objects).filter(
    ({ kind, metadata }) => kind !== "Namespace" || !BUILT_IN_NAMESPACES.includes(metadata.name),
  );
  return [
    ...(details.length > 0 ? [changeOf("create", AWS_AUTH, details)] : []),
    ...objects.map((object) => creationOf(withDefaultMark(object, wanted))),
    ...(wanted.patches ?? []).map(environmentChange),
  ];
}
