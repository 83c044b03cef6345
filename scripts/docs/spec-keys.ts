import * as z from "zod";
import { clusterSchema } from "../../src/spec/schema/cluster.ts";

type Schema = z.core.$ZodType;

export interface SpecKey {
  /** `*` stands for a name of the user's, and `[]` for a list's item. */
  readonly path: readonly string[];
  readonly schema: Schema;
  readonly required: boolean;
  readonly description: string;
  /** The `type` that a storage class must have to take this key. */
  readonly variant?: string;
}

/** Every key of the spec, each before those under it. */
export function specKeys(schema: Schema = clusterSchema, path: readonly string[] = [], variant?: string): SpecKey[] {
  if (schema instanceof z.ZodArray) return specKeys(schema.element, [...path, "[]"]);
  if (schema instanceof z.ZodRecord) return specKeys(schema.valueType, [...path, "*"]);
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const variants = schema.options.filter((option) => option instanceof z.ZodObject);
    return variants.flatMap((option) => specKeys(option, path, option.shape[schema.def.discriminator].value));
  }
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => specKeys(option, path));
  if (!(schema instanceof z.ZodObject)) return [];
  return Object.entries<Schema>(schema.shape).flatMap(([key, field]) => {
    const inner = field instanceof z.ZodOptional ? field.unwrap() : field;
    const description = z.globalRegistry.get(field)?.description ?? "";
    const own = { path: [...path, key], schema: inner, required: inner === field, description, variant };
    return [own, ...specKeys(inner, own.path)];
  });
}
