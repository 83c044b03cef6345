import { type Context, evaluate } from "./evaluate.ts";
import type { Expression } from "./expression.ts";
import {
  fieldsOf,
  flagOf,
  isMarked,
  lazyFields,
  listOf,
  mapFields,
  numberOf,
  Opaque,
  setOf,
  textOf,
  type Value,
} from "./values.ts";

/** A value as a variable of this type holds it: converted, and with the defaults of `optional()`. */
export function convert(value: Value, type: Expression | undefined, context: Context): Value {
  if (!type || value === null || value instanceof Opaque || isMarked(value)) return value;
  if (type.kind === "name") return primitive(value, type.name);
  if (type.kind !== "call") return value;
  const [inner] = type.items;
  const each = (item: Value): Value => convert(item, inner, context);
  if (type.name === "optional") return each(value);
  if (type.name === "list") return listOf(value).map(each);
  if (type.name === "set") return setOf(listOf(value).map(each));
  if (type.name === "map") return mapFields(fieldsOf(value), each);
  if (inner?.kind === "tuple") return listOf(value).map((item, index) => convert(item, inner.items[index], context));
  if (inner?.kind !== "object") return value;
  const given = fieldsOf(value);
  const types = new Map(inner.entries.map(([key, field]) => [textOf(evaluate(key, context)), field]));
  return lazyFields(types.keys(), (name) => {
    const own = Object.hasOwn(given, name) ? given[name] : null;
    return convert(own ?? defaultOf(types.get(name), context), types.get(name), context);
  });
}

function primitive(value: Value, type: string): Value {
  if (type === "string") return textOf(value);
  if (type === "number") return numberOf(value);
  return type === "bool" ? flagOf(value) : value;
}

function defaultOf(type: Expression | undefined, context: Context): Value {
  const fallback = type?.kind === "call" && type.name === "optional" ? type.items[1] : undefined;
  return fallback ? evaluate(fallback, context) : null;
}
