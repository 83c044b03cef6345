import { CommanderError } from "commander";
import { type FailureKind, HawserError, messageOf } from "../values/failure.ts";
import { note } from "./terminal.ts";

const EXIT_CODES: Readonly<Record<FailureKind, number>> = { operation: 1, input: 2, interrupted: 130 };

/** Prints why a command failed, and returns its exit code. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.input;
  note(messageOf(error));
  if (process.env.HAWSER_DEBUG && error instanceof Error) note(error.stack ?? "");
  return EXIT_CODES[error instanceof HawserError ? error.kind : "operation"];
}
