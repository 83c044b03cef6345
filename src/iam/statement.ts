import { testCondition } from "./condition.ts";
import { showHidden } from "./hidden.ts";
import { matches, withWildcards } from "./pattern.ts";
import { listOf, type Statement } from "./policy.ts";
import type { Request } from "./request.ts";
import { not, some, type Truth } from "./truth.ts";
import { patternOf, type Scope } from "./variables.ts";

export interface Fit {
  readonly truth: Truth;
  /** The element that rules the statement out or leaves it in doubt: "action", "condition StringEquals on …". */
  readonly element?: string;
}

export function coversAction(statement: Statement, action: string): Truth {
  const wanted = action.toLowerCase();
  const listed = some(listOf(statement.NotAction ?? statement.Action), (entry) =>
    matches(withWildcards(entry.toLowerCase()), wanted),
  );
  return statement.NotAction === undefined ? listed : not(listed);
}

function coversResource(statement: Statement, resource: string, scope: Scope): Truth {
  const entries = statement.NotResource ?? statement.Resource;
  // A trust policy names no resource: it is about the role that holds it.
  if (entries === undefined) return "yes";
  const listed = some(listOf(entries), (entry) => {
    const pattern = patternOf(entry, scope, true);
    return pattern === undefined ? "no" : matches(pattern, resource);
  });
  return statement.NotResource === undefined ? listed : not(listed);
}

/** Whether a statement applies to a request, given whether it applies to the caller. */
export function fitOf(statement: Statement, request: Request, scope: Scope, principal: Truth): Fit {
  const action: Fit = { truth: coversAction(statement, request.action), element: "action" };
  if (action.truth === "no") return action;
  const fits: Fit[] = [
    action,
    { truth: principal, element: "principal" },
    { truth: coversResource(statement, request.resource, scope), element: "resource" },
    ...testCondition(statement.Condition ?? {}, scope).map(({ operator, key, truth }) => ({
      truth,
      element: showHidden(`condition ${operator} on ${key}`),
    })),
  ];
  return fits.find((fit) => fit.truth === "no") ?? fits.find((fit) => fit.truth === "maybe") ?? { truth: "yes" };
}
