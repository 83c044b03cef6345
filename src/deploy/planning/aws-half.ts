import type { EnginePlan, PlannedChange, PlanRequest } from "../../clients/engine/engine.ts";
import type { AttributeChange } from "../../clients/engine/plan-details.ts";
import { instanceAddress, type State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { OIDC_PROVIDER } from "../../render/addresses.ts";
import type { Adoption } from "../../render/terraform/transient.ts";
import { isProviderShared } from "../destroying/shared-provider.ts";
import { findOrphans } from "../recovery/orphans.ts";
import type { Run } from "../run.ts";
import { entriesToAdopt, fileSystemsLeft, fileSystemsToAdopt } from "./adoptions.ts";
import type { Observed } from "./observed.ts";
import type { PlanChange } from "./plan-model.ts";
import { stepOf } from "./step-names.ts";

export interface AwsPlan extends EnginePlan {
  readonly adoptions: readonly Adoption[];
}

export interface AwsPlanRequest extends PlanRequest {
  readonly deleteData?: boolean;
}

/** Writes the root, with what is to be adopted or kept, and saves the engine's plan of it. */
export async function planAws(
  run: Run,
  design: Design,
  { state, cluster }: Observed,
  request: AwsPlanRequest,
): Promise<AwsPlan> {
  const found = await Promise.all([
    findOrphans(run, design, state, cluster),
    entriesToAdopt(run.aws, design, state, cluster),
    fileSystemsToAdopt(run.aws, design, state),
  ]);
  const adoptions = found.flat();
  const keepsProvider = design.oidcProvider !== "create" && (await isProviderShared(run.aws, design, state));
  const forget = [
    ...(request.deleteData ? [] : fileSystemsLeft(state, design)),
    ...(keepsProvider ? [OIDC_PROVIDER] : []),
  ];
  run.workspace.writeRoot(design, { adopt: adoptions, forget });
  return { ...(await run.workspace.engine.plan(request, run.signal)), adoptions };
}

/** The gate and the owner's id are Hawser's own bookkeeping. What the gate does shows in the Kubernetes half. */
export function visible(changes: readonly PlannedChange[]): PlannedChange[] {
  return changes.filter(({ type, label }) => type !== "terraform_data" || (label !== "gate" && label !== "owner"));
}

export function describeAwsChanges(
  { changes, adoptions }: AwsPlan,
  details: ReadonlyMap<string, readonly AttributeChange[]>,
  state: State,
): PlanChange[] {
  const detailsOf = ({ address, action }: PlannedChange): string[] => {
    const adopted = adoptions.find((adoption) => instanceAddress(adoption.address, adoption.key) === address);
    if (adopted) return [`${adopted.id} exists outside the state, and is managed from now on`];
    if (action === "forget") return [keptNote(state.get(address)?.text("id"))];
    return (details.get(address) ?? []).map(describeAttribute);
  };
  return visible(changes).map((change) => ({
    half: "aws",
    action: change.action === "forget" ? "keep" : change.action,
    subject: change.address,
    step: stepOf(change),
    details: detailsOf(change),
  }));
}

export function keptNote(id: string | undefined): string {
  return id?.startsWith("arn:")
    ? `${id} is kept, since other roles trust it`
    : `${id} is kept with its data, and is still billed`;
}

export function dataNotes(changes: readonly PlanChange[]): string[] {
  const keepsData = changes.some(({ action, subject }) => action === "keep" && subject !== OIDC_PROVIDER);
  return keepsData ? ["Data is kept unless --delete-data is given."] : [];
}

function describeAttribute({ name, values, forcesReplacement }: AttributeChange): string {
  const change = values ? `${name}: ${values.map((value) => JSON.stringify(value)).join(" -> ")}` : `${name} changes`;
  return forcesReplacement ? `${change} (forces the replacement)` : change;
}
