import type { State, StateResource, StoredResource } from "../../clients/engine/state.ts";
import { typed, withOutput, without, withResources } from "../../clients/engine/state-edits.ts";
import { CLUSTER_TAG, type Design } from "../../design/design.ts";
import { DECLARED, LOG_GROUP } from "../../render/addresses.ts";
import type { Run } from "../run.ts";
import { withDeletionOrder } from "./deletion-order.ts";
import { addressOf, type Found } from "./found.ts";
import type { Claimant } from "./ownership.ts";
import { rebuiltRecord } from "./record.ts";

/**
 * Takes things into the run's draft, as the provider reads them. The engine's own import would need each declared in
 * a root, which is not so in a destroy, nor for what has left the spec.
 */
export async function adopt(
  { aws, workspace, signal }: Run,
  design: Design,
  stored: State,
  things: readonly Found[],
  { declares }: Pick<Claimant, "declares">,
): Promise<readonly StateResource[]> {
  const outlines = [...things, listOf([...stored.resources, ...things])].map(outlineOf);
  const completed = await workspace.complete(design, outlines, signal);
  const isOwnLogGroup = completed.get(LOG_GROUP)?.text(`tags_all.${CLUSTER_TAG}`) === design.name;
  const read = without(completed, isOwnLogGroup ? [] : [LOG_GROUP]);
  const adopted = read.resources.filter(({ address }) => address !== DECLARED);
  if (adopted.length === 0) return [];
  const merged = withResources(stored, read.file.resources ?? []);
  const strays = things.filter((one) => !declares(one)).map(addressOf);
  const going = adopted.filter(({ address }) => strays.includes(address));
  const record = await rebuiltRecord(
    aws,
    design,
    merged,
    adopted.map(({ address }) => address),
  );
  await workspace.propose(withOutput(withDeletionOrder(merged, going, design), "hawser", record));
  return adopted;
}

/** What is adopted counts as declared from then on, also if the apply is cut short. */
function listOf(resources: ReadonlyArray<Pick<StateResource, "type" | "label">>): Found {
  const addresses = new Set(resources.map(({ type, label }) => `${type}.${label}`));
  const input = typed([...addresses].sort());
  return { type: "terraform_data", label: "declared", id: "rebuilt", attributes: { input, output: input } };
}

function outlineOf({ type, label, key, id, attributes }: Found): StoredResource {
  const instance = { index_key: key, schema_version: 0, attributes: { ...attributes, id } };
  return { mode: "managed", type, name: label, instances: [instance] };
}
