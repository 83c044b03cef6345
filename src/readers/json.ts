// Readers take documents that nothing has validated. These give a value of the wanted shape, or an empty one.

export type Json = Readonly<Record<string, unknown>>;

export function isRecord(value: unknown): value is Json {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function recordOf(value: unknown): Json {
  return isRecord(value) ? value : {};
}

export function arrayOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function recordsOf(value: unknown): readonly Json[] {
  return arrayOf(value).filter(isRecord);
}

/** A scalar as text. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return typeof value === "number" || typeof value === "boolean" ? String(value) : undefined;
}

export function textsOf(value: unknown): string[] {
  return arrayOf(value).flatMap((item) => textOf(item) ?? []);
}

export function textMapOf(value: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(recordOf(value)).map(([key, item]) => [key, textOf(item) ?? ""]));
}

export function at(value: unknown, ...path: ReadonlyArray<string | number>): unknown {
  return path.reduce(stepInto, value);
}

function stepInto(value: unknown, step: string | number): unknown {
  return typeof step === "number" ? arrayOf(value)[step] : recordOf(value)[step];
}

/** Lays one document over another, as Helm and nodeadm do: maps are merged, and anything else is replaced. */
export function overlay(under: Json, over: Json): Json {
  const merged = Object.entries(over).map(([key, value]) => {
    const earlier = under[key];
    return [key, isRecord(earlier) && isRecord(value) ? overlay(earlier, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}
