export type JsonObject = Readonly<Record<string, unknown>>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Lays `over` on `base`. Objects merge at every depth; any other value is replaced. */
export function mergeObjects(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]) => {
    const under = Object.hasOwn(base, key) ? base[key] : undefined;
    return [key, isJsonObject(under) && isJsonObject(value) ? mergeObjects(under, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
