import { renameSync } from "node:fs";
import { join } from "node:path";

/** What a plan in JSON does besides adopting. A state's own bookkeeping does not count. */
export function besidesAdopting(plan: string): object[] {
  return JSON.parse(plan).changes.filter(({ action, step }) => action !== "adopt" && step !== "State");
}

/** Does the work while a sandbox has no state of the spec. A plan stores none, so the state can then come back. */
export async function withStateLost<T>(directory: string, id: string, work: () => Promise<T>): Promise<T> {
  const [state, aside] = [
    join(directory, ".hawser/sandbox/specs", id, "terraform/terraform.tfstate"),
    join(directory, `${id}.lost`),
  ];
  renameSync(state, aside);
  return work().finally(() => renameSync(aside, state));
}
