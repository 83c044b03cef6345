import { renameSync } from "node:fs";
import { join } from "node:path";

/** A lost state does not get these back by adoption: they are set again, which does no harm. */
export const SET_AGAIN = ["aws_ec2_tag"];

/** What a plan in JSON does besides adopting. A state's own bookkeeping does not count, nor do these types. */
export function besidesAdopting(plan: string, exemptTypes: readonly string[] = []): object[] {
  return JSON.parse(plan).changes.filter(
    ({ action, step, subject }) =>
      action !== "adopt" && step !== "State" && !exemptTypes.includes(subject.split(".")[0]),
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
