import type { Live } from "../../clients/kube/kinds.ts";
import { subjectOf } from "../../clients/kube/kinds.ts";
import type { Kube } from "../../clients/kube/kube.ts";
import { mustMove, workloadOf } from "../../clients/kube/pods.ts";
import { today } from "../../clients/today.ts";
import type { Design } from "../../design/design.ts";
import { GROUP_LABEL } from "../../eks/labels.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import { isPoolKind } from "../../installs/pools.ts";
import { secretsOf } from "../../project/secrets.ts";
import { keyOfObject, objectKey } from "../../values/api-groups.ts";
import { concealer } from "../../values/conceal.ts";
import { labelledNodes } from "../nodes/members.ts";
import { visible } from "../planning/aws-half.ts";
import type { Planned } from "../planning/both-halves.ts";
import { isShutOut } from "../planning/kubernetes-half.ts";
import type { Observed } from "../planning/observed.ts";
import type { Highlight, Plan } from "../planning/plan-model.ts";
import type { Run } from "../run.ts";
import type { Changes } from "../steps/changes.ts";
import { costOf } from "./cost.ts";
import type { Edit } from "./edits.ts";
import { editsOf } from "./edits.ts";
import { shapesOf } from "./groups.ts";
import { highlightsOf } from "./highlights.ts";
import { rollingGroups } from "./nodes.ts";
import type { ObjectEdit } from "./objects.ts";
import { GRANTING } from "./objects.ts";
import type { Tenant } from "./pods.ts";
import { shrinks } from "./pods.ts";

export interface Review extends Required<Pick<Plan, "highlights" | "cost">> {
  readonly edits: ReadonlyMap<string, Edit>;
}

/** Reads what the head of a plan needs of the cluster, which is nothing if nothing changes. */
export async function reviewPlan(
  { project, aws }: Pick<Run, "project" | "aws">,
  design: Design,
  { state, kube }: Observed,
  { changes, resources }: Planned,
): Promise<Review> {
  const byAddress = editsOf(visible(changes.aws), resources, secretsOf(project));
  const edits = [...byAddress.values()];
  const [groups, rolling] = [shapesOf(state, design, changes.nodeWork), rollingGroups(edits, changes.nodeWork)];
  const isHalf = changes.unread !== undefined || changes.only !== undefined;
  const readable = isHalf ? undefined : kube;
  const evicts = rolling.length > 0 || groups.before.some((group) => shrinks(groups, group));
  const [objects, tenants] = await Promise.all([
    readObjects(readable, changes),
    evicts && readable ? readTenants(readable, labelledNodes(aws, readable, design.groups, state)) : undefined,
  ]);
  const highlights = highlightsOf({ design, edits, objects, groups, rolling, tenants, isHalf });
  return {
    edits: byAddress,
    highlights: highlights.map((one) => concealedIn(one, concealer(secretsOf(project)))),
    cost: costOf(state, design, groups, today()),
  };
}

function readObjects(kube: Kube | undefined, { kubernetes, wanted = [] }: Changes): Promise<ObjectEdit[]> {
  const objects = new Map(wanted.map((object) => [keyOfObject(object), object]));
  return inParallel(kubernetes, async (change) => {
    const { action, object } = change;
    if (!GRANTING.test(object.kind) && !isPoolKind(object)) return change;
    const before = action === "create" ? undefined : await kube?.get<string>(object);
    return { ...change, before, after: action === "delete" ? undefined : (objects.get(objectKey(object)) ?? before) };
  });
}

async function readTenants(kube: Kube, labelled: Promise<ReadonlyArray<Live<"Node">>>): Promise<Tenant[] | undefined> {
  try {
    const [pods, nodes] = await Promise.all([kube.list({ kind: "Pod" }), labelled]);
    const groups = new Map(nodes.map(({ metadata }) => [metadata.name, metadata.labels?.[GROUP_LABEL]]));
    return pods
      .filter(mustMove)
      .map((pod) => ({ workload: subjectOf(workloadOf(pod)), group: groups.get(pod.spec?.nodeName ?? "") }));
  } catch (error) {
    if (isShutOut(error)) return undefined;
    throw error;
  }
}

/** A chart may put a value from `$env` into a host's or a role's name. */
function concealedIn(one: Highlight, conceal: (text: string) => string): Highlight {
  return { ...one, subject: conceal(one.subject), summary: conceal(one.summary), items: one.items.map(conceal) };
}
