import { CommanderError } from "commander";
import { CheckError } from "../values/check-error.ts";
import { type FailureKind, HawserError, messageOf } from "../values/failure.ts";
import { colorsFor, note } from "./terminal.ts";

const EXIT_CODES: Readonly<Record<FailureKind, number>> = { operation: 1, input: 2, interrupted: 130 };

/** Prints why a command failed, and returns its exit code. */
export async function reportFailure(error: unknown): Promise<number> {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.input;
  if (error instanceof CheckError) {
    const { formatFinding } = await import("./findings/text.ts");
    const errors = error.findings.filter(({ severity }) => severity === "error");
    for (const finding of errors) note(`\n${formatFinding(finding, { colors: colorsFor(process.stderr) })}\n`);
  }
  note(messageOf(error));
  if (process.env.HAWSER_DEBUG && error instanceof Error) note(error.stack ?? "");
  return EXIT_CODES[error instanceof HawserError ? error.kind : "operation"];
}
