import type { Design } from "../../design/design.ts";
import type { Run } from "../run.ts";
import { refuseOtherAccount } from "./guards.ts";
import { type Observed, observe } from "./observed.ts";

export async function openState(run: Run, design: Design, upgrade = false): Promise<Observed> {
  await run.workspace.open(design, { upgrade, emit: run.emit, signal: run.signal });
  const observed = await observe(run);
  await refuseOtherAccount(run, observed.state);
  return observed;
}
