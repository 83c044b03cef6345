import { HawserError } from "../../values/failure.ts";

// The engines' machine-readable output, as far as Hawser reads it.

export interface ResourceName {
  readonly addr: string;
  readonly module?: string;
  readonly resource_type: string;
  readonly resource_name: string;
  readonly resource_key: string | number | null;
}

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail?: string;
  readonly address?: string;
  readonly range?: { readonly filename: string; readonly start: { readonly line: number } };
}

export interface Message {
  readonly type: string;
  readonly diagnostic?: Diagnostic;
  readonly change?: { readonly resource: ResourceName; readonly action: string; readonly importing?: object };
  readonly hook?: {
    readonly resource: ResourceName;
    readonly action?: string;
    readonly id_value?: string;
    readonly output?: string;
  };
}

/** A provider that crashes, or a wrapper around the engine, may print lines that are no JSON. */
export function parseMessage(line: string): Message | undefined {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

export class EngineError extends HawserError {
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[]) {
    super("operation", message);
    this.diagnostics = diagnostics;
  }
}

const MOST_ERRORS_SHOWN = 5;

/** One failure from what the engine said. `engine` is the command that reaches this root. */
export function engineFailure(engine: string, diagnostics: readonly Diagnostic[], otherOutput: string): EngineError {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const lines = errors.map(({ address, range, summary, detail }) =>
    [usersPlace(range), address, summary, detail?.trim()].filter(Boolean).join(": "),
  );
  const shown = [...new Set(lines)].slice(0, MOST_ERRORS_SHOWN);
  const text = shown.length > 0 ? [...shown, ...crashIn(otherOutput)].join("\n") : otherOutput.trim();
  return new EngineError(
    knownCause(engine, text) ?? `The engine failed:\n${text || "It was ended from outside."}`,
    errors,
  );
}

/** The engine's errors say only that a provider did not respond. Why stands in the stack trace that follows them. */
function crashIn(output: string): string[] {
  const cause = /^(panic|fatal error): .*/m.exec(output)?.[0];
  return cause ? [`A provider crashed, with "${cause}". Run the command again.`] : [];
}

function knownCause(engine: string, text: string): string | undefined {
  if (/ExpiredToken|RequestExpired|security token included in the request is expired/.test(text)) {
    return "Your AWS credentials have expired: renew them and run the command again.";
  }
  if (text.includes("acquiring the state lock")) return lockFailure(engine, text);
  if (/Unsupported (OpenTofu|Terraform) Core version/.test(text))
    return "The engine is too old: install OpenTofu or Terraform 1.10 or later.";
  if (text.includes("Saved plan is stale"))
    return "Another run changed the state after this plan was made: run the command again.";
  return undefined;
}

/** The engine says the same of every failure to lock, and names the holder even where that is not why it failed. */
function lockFailure(engine: string, text: string): string {
  const field = (name: string): string | undefined => new RegExp(`^\\W*${name}: +(.*)`, "m").exec(text)?.[1]?.trim();
  const cause =
    /Error message: +(.*?)(\n\W*(\n|Lock Info:)|$)/s
      .exec(text)?.[1]
      ?.replace(/[\s│]+/g, " ")
      .trim() ?? text;
  if (/AccessDenied|Forbidden|not authorized|permission denied/i.test(cause)) {
    const cure = "A plan takes the lock too. `hawser permissions` prints the rights that an S3 state needs.";
    return `You may not take the state's lock: ${cause}\n${cure}`;
  }
  if (!field("ID")) return `The state's lock could not be taken: ${cause}`;
  const cure = `Wait for it or, if it has died, run: ${engine} force-unlock ${field("ID")}`;
  return `Another run holds the state's lock: ${field("Who") ?? "unknown"}, since ${field("Created") ?? "unknown"}. ${cure}`;
}

/** A line of a generated file would tell the user nothing. Theirs lie outside the root. */
function usersPlace(range: Diagnostic["range"]): string | undefined {
  return range?.filename.startsWith("../")
    ? `${range.filename.replace(/^(\.\.\/)+/, "")}:${range.start.line}`
    : undefined;
}
