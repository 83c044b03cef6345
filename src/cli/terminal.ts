import picocolors from "picocolors";
import { concealer } from "../values/conceal.ts";
import { HawserError } from "../values/failure.ts";
import { visible } from "./visible.ts";

const STYLES = ["bold", "dim", "red", "yellow", "green", "cyan"] as const;

export type Colors = Record<(typeof STYLES)[number], (text: string | undefined) => string>;

const ESCAPE = "\u001b";

/** Stands for the escape of Hawser's own colours until they are written, so that no input can pass for one. */
const OWN_ESCAPE = `<${Math.random()}>`;

export function colorsFor(stream: NodeJS.WriteStream): Colors {
  const colors = picocolors.createColors(stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb");
  const paints = STYLES.map((style) => [
    style,
    (text = "") => colors[style](visible(text)).replaceAll(ESCAPE, OWN_ESCAPE),
  ]);
  return Object.fromEntries(paints);
}

const secrets: string[] = [];
let conceal = concealer(secrets);

export function keepOutOfOutput(more: readonly string[]): void {
  secrets.push(...more);
  conceal = concealer(secrets);
}

/** All output passes through here, and leaves with no secret and nothing that could steer a terminal. */
export function shown(text: string): string {
  return visible(text.split(OWN_ESCAPE).map(conceal).join(OWN_ESCAPE)).replaceAll(OWN_ESCAPE, ESCAPE);
}

/** Writes a result to stdout. */
export function print(text = ""): void {
  process.stdout.write(`${shown(text)}\n`);
}

/** Writes YAML or shell code, in which an escape would change the meaning. So only a terminal gets it escaped. */
export function printCode(text: string): void {
  process.stdout.write(process.stdout.isTTY ? visible(text) : text);
}

/** Writes progress or an error to stderr. */
export function note(text = ""): void {
  process.stderr.write(`${shown(text)}\n`);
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
