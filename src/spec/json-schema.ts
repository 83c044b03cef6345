import * as z from "zod";
import { clusterSchema } from "./schema/cluster.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Texts that YAML takes for another type when they are typed with no quotes. */
const UNQUOTED = { number: ["1.30", "700", "123456789012"], boolean: ["true"] } as const;

/** For editors, in draft 7, which all of them know. Rules across settings are not in it. */
export function specJsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(clusterSchema, {
    target: "draft-7",
    override: ({ zodSchema, jsonSchema }) => acceptAsTyped(zodSchema, jsonSchema),
  });
  return { ...schema, title: "Hawser cluster spec", type: "object", patternProperties: { "^x-": {} } };
}

/** An editor must not mark what Hawser reads as it was meant, such as `kubernetes: 1.30` or an empty section. */
function acceptAsTyped(schema: z.core.$ZodType, json: JsonSchema): void {
  if (json.type === "object" && !json.required) Object.assign(json, { type: ["object", "null"] });
  // A key is text whatever it looks like.
  if (schema instanceof z.ZodRecord) {
    const { $schema: _, ...names } = z.toJSONSchema(schema.keyType);
    json.propertyNames = names;
  }
  if (!(schema instanceof z.ZodString) || json.type !== "string") return;
  const others = (["number", "boolean"] as const).filter((type) =>
    UNQUOTED[type].some((text) => schema.safeParse(text).success),
  );
  if (others.length > 0) Object.assign(json, { type: ["string", ...others] });
}
