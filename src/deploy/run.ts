import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { Aws } from "../clients/aws/session.ts";
import { withWorkspace } from "../project/open-workspace.ts";
import type { Project } from "../project/project.ts";
import { JOURNAL } from "../project/work-directory.ts";
import type { Workspace } from "../project/workspace.ts";
import { hasManagedState } from "../spec/state.ts";
import type { DeployEvent, Emit } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import { Journal } from "./recovery/journal.ts";

export interface RunOptions {
  /** The path of `tofu` or `terraform`. @default the first of them on PATH */
  readonly engine?: string;
  /** @default the AWS SDK's usual chain */
  readonly profile?: string;
  readonly onEvent?: (event: DeployEvent) => void;
  /** Stops the run with its state saved. The same call then resumes it. */
  readonly signal?: AbortSignal;
}

/** What every part of a plan, an apply or a destroy works with. */
export interface Run {
  readonly project: Project;
  readonly aws: Aws;
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly emit: Emit;
  /** Nothing is applied, so the caller need not be the one who will. */
  readonly onlyPlans?: boolean;
  readonly signal: AbortSignal | undefined;
}

export async function withRun<T>(
  project: Project,
  command: string,
  options: RunOptions & { readonly gate?: boolean },
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { signal, onEvent: emit = (): void => {} } = options;
  return asInterruptible(signal, () =>
    withWorkspace(project, command, options, async (workspace, aws) => {
      const stateAccount = hasManagedState(project.spec) ? (await aws.caller()).account : undefined;
      const journal = new Journal(join(project.workDirectory, JOURNAL));
      return work({
        project: { ...project, stateAccount },
        aws,
        workspace,
        journal,
        emit,
        signal,
        onlyPlans: command === "plan",
      });
    }),
  );
}

/** Whatever a signal made fail, the failure is the interruption. */
export async function asInterruptible<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  // Many calls are under way at once, and each listens to it.
  if (signal) setMaxListeners(0, signal);
  try {
    return await work();
  } catch (error) {
    if (!signal?.aborted) throw error;
    throw new HawserError("interrupted", "Interrupted. The state is saved, and the same command resumes.", {
      cause: error,
    });
  }
}
