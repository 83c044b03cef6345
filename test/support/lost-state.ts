import { renameSync } from "node:fs";
import { join } from "node:path";

/** What a plan in JSON does besides adopting. A state's own bookkeeping does not count, nor a tag that is set again. */
export function besidesAdopting(plan: string): object[] {
  return JSON.parse(plan).changes.filter(
    ({ action, step, subject }) => action !== "adopt" && step !== "State" && !subject.startsWith("aws_ec2_tag."),
  );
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
