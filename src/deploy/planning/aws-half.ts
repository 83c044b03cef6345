import type { EnginePlan, PlannedChange, PlanRequest } from "../../clients/engine/engine.ts";
import { instanceAddress, type State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { readLock } from "../../project/lock-file.ts";
import { DECLARED, GATE, OWNER } from "../../render/addresses.ts";
import type { Adoption, Lingering, Transient } from "../../render/terraform/transient.ts";
import type { Edit } from "../review/edits.ts";
import { describeValues } from "../review/edits.ts";
import type { Run } from "../run.ts";
import { entriesToAdopt, fileSystemsToAdopt, respeltAddons } from "./adoptions.ts";
import { keptNote, toKeep } from "./kept.ts";
import type { Observed } from "./observed.ts";
import type { PlanOptions } from "./options.ts";
import type { PlanChange } from "./plan-model.ts";
import { stepOf } from "./step-names.ts";

export interface AwsPlan extends EnginePlan {
  readonly adoptions: readonly Adoption[];
}

export interface AwsPlanRequest extends Omit<PlanRequest, "destroy"> {
  readonly deleteData?: boolean;
  readonly linger?: readonly Lingering[];
}

/** Writes the root, with what is to be adopted or kept, and saves the engine's plan of it. */
export async function planAws(run: Run, design: Design, observed: Observed, request: AwsPlanRequest): Promise<AwsPlan> {
  const transient = await transientOf(run, design, observed, request);
  const { changes, needsApply } = await run.workspace.plan(design, transient, request, run.signal);
  // Even with no change, an apply is what records in the state how adopted resources depend on each other.
  return { changes, needsApply: needsApply || run.workspace.hasDraft, adoptions: transient.adopt };
}

/** Mostly the checks change nothing in the lock or the state, and then `planAws` finds its plan under way. */
export async function planAwsEarly(run: Run, asLocked: Design, opened: Observed, options: PlanOptions): Promise<void> {
  const { project, workspace, signal } = run;
  const isLikely = readLock(project).kubernetes !== undefined && !options.upgrade && !workspace.hasDraft;
  // A wrong guess is killed. It would leave behind a backend's lock, or the empty file that locks a first local state.
  const isFreeToStop = run.onlyPlans || (!asLocked.backend && !opened.state.isEmpty);
  // The user's own Terraform may run programs as it plans, which a spec with an error must not get to.
  if (!isLikely || !isFreeToStop || project.module) return;
  // `planAws` asks again, and tells of a failure in its turn.
  const transient = await transientOf(run, asLocked, opened, options).catch(() => undefined);
  if (transient) workspace.planEarly(asLocked, transient, signal);
}

async function transientOf(
  run: Run,
  design: Design,
  { state, cluster }: Observed,
  { deleteData, linger }: Pick<AwsPlanRequest, "deleteData" | "linger">,
): Promise<Transient> {
  const [entries, fileSystems, forget, respelt] = await Promise.all([
    entriesToAdopt(run.aws, design, state, cluster),
    fileSystemsToAdopt(run.aws, design, state),
    toKeep(run.aws, design, state, { deleteData }),
    respeltAddons(run, design, state),
  ]);
  const leaving = state.resources
    .map(({ type, label }) => `${type}.${label}`)
    .filter((address) => address !== DECLARED);
  return {
    adopt: [...entries, ...fileSystems],
    forget,
    linger,
    leaving,
    respelt,
    hadModule: state.ofModule.length > 0,
  };
}

/** The gate, the owner's id and the list of addresses are Hawser's own bookkeeping. What the gate does shows in the Kubernetes half. */
export function visible(changes: readonly PlannedChange[]): PlannedChange[] {
  return changes.filter(({ type, label }) => ![GATE, OWNER, DECLARED].includes(`${type}.${label}`));
}

export function describeAwsChanges(
  { changes, adoptions }: AwsPlan,
  edits: ReadonlyMap<string, Edit>,
  state: State,
): PlanChange[] {
  const detailsOf = ({ address, action }: PlannedChange): string[] => {
    const adopted = adoptions.find((adoption) => instanceAddress(adoption.address, adoption.key) === address);
    if (adopted) return [`${adopted.id} exists outside the state, and is managed from now on`];
    if (action === "forget") return [keptNote(state.get(address)?.text("id"), address)];
    return action === "create" || action === "delete" ? [] : (edits.get(address)?.fields ?? []).map(describeValues);
  };
  return visible(changes).map((change) => ({
    half: "aws",
    action: change.action === "forget" ? "keep" : change.action,
    subject: change.address,
    step: stepOf(change),
    details: detailsOf(change),
    ...partOf(edits.get(change.address)),
  }));
}

export function dataNotes(changes: readonly PlanChange[]): string[] {
  const keepsData = changes.some(
    ({ action, subject }) => action === "keep" && /^(aws_efs_file_system|volume)\b/.test(subject),
  );
  return keepsData ? ["Data is kept unless --delete-data is given."] : [];
}

function partOf(edit: Edit | undefined): Pick<PlanChange, "fields" | "drift"> {
  return edit ? { fields: edit.fields, ...(edit.isDrift && { drift: true }) } : {};
}
