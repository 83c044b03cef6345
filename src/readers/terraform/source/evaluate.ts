import { HawserError } from "../../../values/failure.ts";
import type { Expression, Loop, Step } from "./expression.ts";
import { COLLECTION_FUNCTIONS } from "./functions/collections.ts";
import { ENCODING_FUNCTIONS } from "./functions/encodings.ts";
import { TEXT_FUNCTIONS } from "./functions/texts.ts";
import { operate } from "./operators.ts";
import {
  entriesOf,
  equals,
  type Fields,
  fieldsOf,
  flagOf,
  INVALID,
  isList,
  isMarked,
  listOf,
  member,
  OPAQUE,
  Opaque,
  raise,
  settledText,
  textOf,
  UNSURE,
  type Value,
} from "./values.ts";

const MOST_STEPS = 2_000_000;
const LONGEST = 4_000_000;

const FUNCTIONS = new Map(Object.entries({ ...COLLECTION_FUNCTIONS, ...TEXT_FUNCTIONS, ...ENCODING_FUNCTIONS }));

/** What all expressions of one root share. */
export interface Run {
  steps: number;
  file(path: string): string | undefined;
  template(path: string): Expression | undefined;
}

export interface Context {
  readonly run: Run;
  readonly lookUp: (name: string) => Value;
}

export function withNames({ run, lookUp }: Context, names: Fields): Context {
  return { run, lookUp: (name) => (Object.hasOwn(names, name) ? (names[name] ?? null) : lookUp(name)) };
}

/** Evaluates as much as can be known. Throws `INVALID` where Terraform would report an error. */
export function evaluate(expression: Expression, context: Context): Value {
  if (++context.run.steps > MOST_STEPS) {
    throw new HawserError(
      "input",
      `The source takes over ${MOST_STEPS / 1e6} million steps to evaluate, which is the limit.`,
    );
  }
  try {
    const value = valueFor(expression, context);
    return (typeof value === "string" || isList(value)) && value.length > LONGEST ? OPAQUE : value;
  } catch (error) {
    if (error === UNSURE) return OPAQUE;
    throw error;
  }
}

function valueFor(expression: Expression, context: Context): Value {
  const inner = (part: Expression): Value => evaluate(part, context);
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "name":
      return context.lookUp(expression.name);
    case "steps":
      return follow(inner(expression.from), expression.steps, context);
    case "tuple":
      return expression.items.map(inner);
    case "object":
      return Object.fromEntries(expression.entries.map(([key, value]) => [textOf(inner(key)), inner(value)]));
    case "call":
      return call(expression, context);
    case "operation":
      return operate(
        expression.operator,
        expression.items.map((item) => () => inner(item)),
      );
    case "choice":
      return choose(expression, context);
    case "template":
      return expression.items.map((item) => textOf(inner(item))).join("");
    case "repeat":
      return turnsOf(expression.loop, context)
        .map((turn) => textOf(evaluate(expression.value, turn)))
        .join("");
    case "for":
      return collect(expression, context);
    case "unread":
      return OPAQUE;
  }
}

function follow(from: Value, steps: readonly Step[], context: Context): Value {
  return steps.reduce<Value>((value, step) => {
    if (step.kind === "member") return member(value, evaluate(step.key, context));
    if (value instanceof Opaque) return OPAQUE;
    const items = isList(value) ? value : value === null ? [] : [value];
    return items.map((item) => follow(item, step.steps, context));
  }, from);
}

type Of<Kind> = Extract<Expression, { kind: Kind }>;

function choose({ test, yes, no }: Of<"choice">, context: Context): Value {
  const condition = evaluate(test, context);
  if (!(condition instanceof Opaque) && !isMarked(condition)) return evaluate(flagOf(condition) ? yes : no, context);
  const [a, b] = [attempt(yes, context), attempt(no, context)];
  return a !== undefined && b !== undefined && equals(a, b) ? a : OPAQUE;
}

function attempt(expression: Expression, context: Context): Value | undefined {
  try {
    return evaluate(expression, context);
  } catch (error) {
    if (error === INVALID) return undefined;
    throw error;
  }
}

function turnsOf({ keyName, valueName, collection }: Loop, context: Context): Context[] {
  return entriesOf(evaluate(collection, context)).map(([key, value]) =>
    withNames(context, { ...(keyName && { [keyName]: key }), [valueName]: value }),
  );
}

function collect({ loop, key, value, test, groups }: Of<"for">, context: Context): Value {
  const turns = turnsOf(loop, context).filter((turn) => !test || flagOf(evaluate(test, turn)));
  if (!key) return turns.map((turn) => evaluate(value, turn));
  const fields = new Map<string, Value>();
  for (const turn of turns) {
    const [name, item] = [textOf(evaluate(key, turn)), evaluate(value, turn)];
    fields.set(name, groups ? [...listOf(fields.get(name) ?? []), item] : item);
  }
  return Object.fromEntries(fields);
}

function call({ name, items, spreads }: Of<"call">, context: Context): Value {
  if (name === "try" || name === "can") {
    const value = firstValid(items, context);
    if (name === "try") return value === undefined ? raise(INVALID) : value;
    return value instanceof Opaque ? OPAQUE : value !== undefined;
  }
  const given = items.map((item) => evaluate(item, context));
  const values = spreads ? [...given.slice(0, -1), ...listOf(given.at(-1))] : given;
  // A file that is not here may have been there for the plan.
  if (name === "file") return context.run.file(settledText(values[0])) ?? OPAQUE;
  if (name === "templatefile") return render(context.run, settledText(values[0]), fieldsOf(values[1]));
  const compute = FUNCTIONS.get(name);
  return compute ? compute(...values) : OPAQUE;
}

function firstValid(items: readonly Expression[], context: Context): Value | undefined {
  for (const item of items) {
    const value = attempt(item, context);
    if (value !== undefined) return value;
  }
  return undefined;
}

function render(run: Run, path: string, variables: Fields): Value {
  const template = run.template(path);
  return template ? evaluate(template, withNames({ run, lookUp: () => raise(INVALID) }, variables)) : OPAQUE;
}
