/**
 * - `input`: bad usage, or a file that does not parse or fit its schema. Nothing was changed.
 * - `operation`: the work itself failed.
 * - `interrupted`: stopped on request, with the state saved.
 */
export type FailureKind = "input" | "operation" | "interrupted";

/** A failure that the user can act on. The message says what is wrong and what to do, and is shown with no stack. */
export class HawserError extends Error {
  override readonly name: string = "HawserError";
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
