import { testCondition } from "./condition.ts";
import { hasHidden, showHidden } from "./hidden.ts";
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

interface Actions {
  readonly names: ReadonlySet<string>;
  /** Those with a wildcard or a hidden part. */
  readonly patterns: readonly string[];
}

/** A check asks each statement about hundreds of actions, and AWS's own statements list as many. */
const actionsByStatement = new WeakMap<Statement, Actions>();

function actionsOf(statement: Statement): Actions {
  const known = actionsByStatement.get(statement);
  if (known) return known;
  const entries = listOf(statement.NotAction ?? statement.Action).map((entry) => entry.toLowerCase());
  const isName = (entry: string): boolean => /^[\w:-]*$/.test(entry);
  const actions = {
    names: new Set(entries.filter(isName)),
    patterns: entries.filter((entry) => !isName(entry)).map(withWildcards),
  };
  actionsByStatement.set(statement, actions);
  return actions;
}

export function coversAction(statement: Statement, action: string): Truth {
  const wanted = action.toLowerCase();
  const { names, patterns } = actionsOf(statement);
  const compared = hasHidden(wanted) ? [...names, ...patterns] : patterns;
  const listed = names.has(wanted) ? "yes" : some(compared, (pattern) => matches(pattern, wanted));
  return statement.NotAction === undefined ? listed : not(listed);
}

function coversResource(statement: Statement, resource: string, scope: Scope): Truth {
  const entries = statement.NotResource ?? statement.Resource;
  // A trust policy names no resource: it is about the role that holds it.
  if (entries === undefined) return "yes";
  const listed = some(listOf(entries), (entry) => {
    const pattern = patternOf(entry, scope, true);
    return pattern === undefined ? "no" : matchesArn(pattern, resource);
  });
  return statement.NotResource === undefined ? listed : not(listed);
}

/** A hidden part of an ARN is an id or a name. It holds no colon, so it cannot make a subnet of an instance. */
function matchesArn(pattern: string, arn: string): Truth {
  const truth = matches(pattern, arn);
  if (truth !== "maybe") return truth;
  const [wanted, own] = [pattern, arn].map((text) => /^arn(?::[^:]*){4}:([^:]*)$/.exec(text)?.[1]);
  return wanted !== undefined && own !== undefined && matches(wanted, own) === "no" ? "no" : truth;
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
