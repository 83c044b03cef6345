import { parseArn } from "../values/arn.ts";
import { hasHidden, hidden } from "./hidden.ts";
import { matches } from "./pattern.ts";
import { listOf, type Principal, type Statement } from "./policy.ts";
import { accountOf, type Caller } from "./request.ts";
import { not, some, type Truth } from "./truth.ts";

/**
 * How far a resource's policy must reach towards the caller, each wider than the one before:
 * - `session`: it names the user, the session, the service or everyone. No boundary limits such a grant.
 * - `role`: or the caller's role. The role's boundary limits the grant.
 * - `account`: or the caller's account, which leaves the decision to the caller's own policies.
 */
export type Reach = "session" | "role" | "account";

export function coversCaller(
  statement: Statement,
  caller: Caller | undefined,
  reach: Reach,
  hasBoundary: boolean,
): Truth {
  if (!caller) return "maybe";
  if (statement.Principal) return names(statement.Principal, caller, reach);
  if (!statement.NotPrincipal) return "no";
  if (statement.Effect === "Allow" || !("arn" in caller)) return not(names(statement.NotPrincipal, caller, "account"));
  if (hasBoundary) return "yes";
  const named = names(statement.NotPrincipal, caller, "role");
  // Some services test the account first, so a Deny spares a caller for certain only if it spares the account too.
  const accountNamed = some(awsEntries(statement.NotPrincipal), (entry) => namesAccount(entry, caller));
  return named === "yes" && accountNamed !== "yes" ? "maybe" : not(named);
}

function awsEntries(principal: Principal): readonly string[] {
  return principal === "*" ? [principal] : listOf(principal.AWS);
}

function names(principal: Principal, caller: Caller, reach: Reach): Truth {
  if (principal === "*" || awsEntries(principal).includes("*")) return "yes";
  if ("service" in caller) return some(listOf(principal.Service), (entry) => matches(entry, caller.service));
  if ("federated" in caller) return some(listOf(principal.Federated), (entry) => matches(entry, caller.federated));

  const isUser = parseArn(caller.arn)?.resource.startsWith("user/") === true;
  const arns = [...listOf(caller.session), ...(isUser || reach !== "session" ? [caller.arn] : [])];
  return some(awsEntries(principal), (entry) => {
    if (isAccount(entry)) return reach === "account" ? namesAccount(entry, caller) : "no";
    return some(arns, (arn) => matches(entry, arn));
  });
}

function isAccount(entry: string): boolean {
  return entry.endsWith(":root") || !(entry.startsWith("arn:") || hasHidden(entry));
}

function namesAccount(entry: string, caller: Caller): Truth {
  if (entry === "*") return "yes";
  if (!isAccount(entry)) return "no";
  return matches(parseArn(entry)?.account ?? entry, accountOf(caller) ?? hidden());
}
