import { writeLock } from "../../project/lock-file.ts";
import { planAws } from "../planning/aws-half.ts";
import type { Prepared } from "../planning/prepare.ts";
import { storeDraft } from "../recovery/draft.ts";
import type { Run } from "../run.ts";

/** Until this, a run has stored no state and changed nothing that the lock held. */
export async function storeApproved(run: Run, prepared: Prepared): Promise<Prepared> {
  const { design, observed, lock, request } = prepared;
  const aws = await storeDraft(run, design, prepared, () => planAws(run, design, observed, request));
  writeLock(run.project, lock);
  return { ...prepared, aws };
}
