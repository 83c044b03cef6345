import type { Finding } from "./finding.ts";

/** What a run tells as it goes. Steps overlap, and each that starts ends as `done` or `failed`. */
export type DeployEvent =
  | { readonly type: "step"; readonly step: string; readonly status: "started" | "done" | "failed" }
  | { readonly type: "progress"; readonly step: string; readonly detail: string }
  | { readonly type: "note"; readonly message: string }
  | { readonly type: "finding"; readonly finding: Finding };

export type Emit = (event: DeployEvent) => void;

export async function inStep<T>(
  emit: Emit,
  step: string,
  work: (progress: (detail: string) => void) => Promise<T>,
): Promise<T> {
  emit({ type: "step", step, status: "started" });
  try {
    const result = await work((detail) => emit({ type: "progress", step, detail }));
    emit({ type: "step", step, status: "done" });
    return result;
  } catch (error) {
    emit({ type: "step", step, status: "failed" });
    throw error;
  }
}
