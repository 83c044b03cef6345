import { setTimeout as sleep } from "node:timers/promises";
import type { PlannedChange } from "../../clients/engine/engine.ts";

/** EKS says "several seconds", and gives no sign of it. */
const SPREADS_MS = 10_000;

/** A pod that is made before EKS's webhook knows of its Pod Identity association has no credentials for all its life. */
export class NewAssociations {
  private workAt = 0;

  notice({ type }: Pick<PlannedChange, "type">, action: string, phase: "start" | "end"): void {
    if (type === "aws_eks_pod_identity_association" && action !== "delete" && phase === "end")
      this.workAt = Date.now() + SPREADS_MS;
  }

  get remainingMs(): number {
    return Math.max(0, this.workAt - Date.now());
  }

  /** Mostly the nodes have taken longer, and this returns at once. */
  untilTheyWork(signal: AbortSignal | undefined): Promise<void> {
    return sleep(this.remainingMs, undefined, { signal });
  }
}
