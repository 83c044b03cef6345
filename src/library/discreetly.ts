import type { ApplyOptions } from "../deploy/apply.ts";
import type { Project } from "../project/project.ts";
import { secretsOf } from "../project/secrets.ts";
import { concealer } from "../values/conceal.ts";
import { isJsonObject } from "../values/json.ts";

type Conceal = (text: string) => string;

export type Callbacks = Partial<Pick<ApplyOptions, "onEvent" | "approve">>;

/** The fields that are for people. Names and ids stay whole, since programs pass them back. */
const PROSE = new Set(["message", "stack", "summary", "detail", "details", "fix", "reason", "notes"]);

/** Runs an operation so that no event, plan, result or error that reaches the caller holds a secret of the spec. */
export async function discreetly<Options extends Callbacks, Result>(
  project: Project,
  options: Options,
  operation: (options: Options) => Promise<Result>,
): Promise<Result> {
  const conceal = concealer(secretsOf(project));
  const { onEvent, approve } = options;
  const callbacks: Callbacks = {
    onEvent: onEvent && ((event) => onEvent(concealed(event, conceal))),
    approve: approve && ((plan) => approve(concealed(plan, conceal))),
  };
  try {
    return concealed(await operation({ ...options, ...callbacks }), conceal);
  } catch (error) {
    throw concealedError(error, conceal);
  }
}

function concealed<T>(value: T, conceal: Conceal, isProse = false): T {
  if (typeof value === "string") return (isProse ? conceal(value) : value) as T;
  if (Array.isArray(value)) return value.map((item) => concealed(item, conceal, isProse)) as T;
  if (value instanceof Error) return concealedError(value, conceal);
  if (!isJsonObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).map(([key, item]) => [key, concealed(item, conceal, PROSE.has(key))]);
  return Object.fromEntries(fields);
}

/** In place, so that it keeps its class. Its cause is one of its fields. */
function concealedError<T>(error: T, conceal: Conceal): T {
  if (!(error instanceof Error)) return error;
  for (const key of Object.getOwnPropertyNames(error)) {
    Reflect.set(error, key, concealed(Reflect.get(error, key), conceal, PROSE.has(key)));
  }
  return error;
}
