import { fillPlaceholders, placeholder, referencesIn } from "./placeholder.ts";

/** Environment variables. Each call has its own, which decides the account that it reaches. */
export type Environment = Readonly<Record<string, string | undefined>>;

/**
 * What `{ $env: NAME }` is read as. The value itself never enters a spec or a design, so nothing that is made from
 * them can hold it. It is filled in only on the way to the engine or the cluster.
 */
export function fromEnvironment(name: string): string {
  return placeholder({ kind: "env", name });
}

/** The names of the variables that a JSON value refers to. */
export function variablesIn(value: unknown): string[] {
  return referencesIn(value ?? null).flatMap(({ kind, name }) => (kind === "env" ? [name] : []));
}

/** A copy of a JSON value with its variables filled in. Other placeholders stay. */
export function fillVariables<T>(value: T, valueFor: (name: string) => string | undefined): T {
  return fillPlaceholders(
    value,
    (reference) => (reference.kind === "env" ? valueFor(reference.name) : undefined) ?? placeholder(reference),
  );
}

/** For output, where each variable stands as `${NAME}`. */
export function withVariableNames<T>(value: T): T {
  return fillVariables(value, (name) => `\${${name}}`);
}
