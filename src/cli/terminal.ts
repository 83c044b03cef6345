import picocolors from "picocolors";
import { HawserError } from "../values/failure.ts";

export type Colors = ReturnType<typeof picocolors.createColors>;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  return picocolors.createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb");
}

/** Writes a result to stdout. */
export function print(text = ""): void {
  process.stdout.write(`${text}\n`);
}

/** Writes progress or an error to stderr. */
export function note(text = ""): void {
  process.stderr.write(`${text}\n`);
}

/** Refuses early, before any slow work, a run that would end at a question nobody can answer. */
export function requireAnswerable(options: { readonly yes?: boolean }): void {
  if (options.yes || (process.stdin.isTTY && process.stderr.isTTY)) return;
  throw new HawserError("input", "There is no terminal to ask for approval. Pass --yes to go ahead without asking.");
}

export async function confirm(question: string, options: { readonly yes?: boolean }): Promise<boolean> {
  requireAnswerable(options);
  if (options.yes) return true;
  const { createInterface } = await import("node:readline/promises");
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return await new Promise<boolean>((resolve) => {
      // Ctrl-C and Ctrl-D close the prompt with no answer.
      prompt.once("close", () => resolve(false));
      prompt.question(`${question} [y/N] `).then(
        (answer) => resolve(/^y(es)?$/i.test(answer.trim())),
        () => resolve(false),
      );
    });
  } finally {
    prompt.close();
  }
}
