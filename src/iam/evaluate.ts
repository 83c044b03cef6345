import { parseArn } from "../values/arn.ts";
import { hasHidden } from "./hidden.ts";
import type { Policy, Statement } from "./policy.ts";
import { coversCaller, type Reach } from "./principal.ts";
import { accountOf, keysOf, type Request } from "./request.ts";
import { type Fit, fitOf } from "./statement.ts";
import type { Truth } from "./truth.ts";
import { type Decision, LAYER_NAMES, type Layer, type Verdict } from "./verdict.ts";

/** What a role or a user holds. If the list of its policies is itself unknown, give one unreadable policy. */
export interface Permissions {
  readonly policies: readonly Policy[];
  readonly boundary?: Policy | undefined;
  readonly session?: Policy | undefined;
}

/** Decides a call on a resource that has no policy of its own. */
export function evaluate(request: Request, permissions: Permissions): Verdict {
  return all([
    ...ownDenials(request, permissions),
    grant(request, "identity", permissions.policies),
    ...limits(request, permissions),
  ]);
}

/**
 * Decides a call on a role (`policy` is its trust policy) or a KMS key. Unlike other resources, these two must let the
 * caller in themselves: by name, or by naming the account, which leaves it to `permissions`. Services and identity
 * providers have no permissions.
 */
export function evaluateOnResource(
  request: Request,
  policy: Policy,
  permissions: Permissions = { policies: [] },
): Verdict {
  const reaching =
    (reach: Reach): CallerTest =>
    (statement) =>
      coversCaller(statement, request.caller, reach, permissions.boundary !== undefined);
  const granted = (reach: Reach): Verdict => grant(request, "resource", [policy], reaching(reach));
  const capped = limits(request, permissions);
  const delegated = all([granted("account"), grant(request, "identity", permissions.policies), ...capped]);
  const ways = crossesAccounts(request) ? [] : [all([granted("role"), ...capped]), granted("session")];
  const allowed = [...ways, delegated].find(is("allow")) ?? ways.find(is("unknown"));
  // A grant by name that only a boundary stops says more than "no identity-based policy allows it".
  const stopped = delegated.decision === "deny" ? ways.find((way) => way.layer !== "resource") : undefined;
  return all([
    ...denials(request, "resource", [policy], reaching("account")),
    ...ownDenials(request, permissions),
    allowed ?? stopped ?? delegated,
  ]);
}

type CallerTest = (statement: Statement) => Truth;

interface Candidate extends Fit {
  readonly policy: string;
  readonly statement: Statement;
  readonly label: string;
}

function is(decision: Decision): (verdict: Verdict) => boolean {
  return (verdict) => verdict.decision === decision;
}

/** The first denial, else the first doubt, else the first grant. */
function all(verdicts: readonly Verdict[]): Verdict {
  const rank = (verdict: Verdict): number => ["deny", "unknown", "allow"].indexOf(verdict.decision);
  return verdicts.reduce((worst, verdict) => (rank(verdict) < rank(worst) ? verdict : worst));
}

/** An account that is not known yet is taken to be the one that the plan is for. */
function crossesAccounts({ caller, resource }: Request): boolean {
  const [from, to] = [accountOf(caller), parseArn(resource)?.account];
  return Boolean(from && to && from !== to && !hasHidden(from + to));
}

function caps({ boundary, session }: Permissions): [Layer, Policy][] {
  const layers: [Layer, Policy][] = [];
  if (boundary) layers.push(["boundary", boundary]);
  if (session) layers.push(["session", session]);
  return layers;
}

function limits(request: Request, permissions: Permissions): Verdict[] {
  return caps(permissions).map(([layer, policy]) => grant(request, layer, [policy]));
}

function ownDenials(request: Request, permissions: Permissions): Verdict[] {
  return [
    ...denials(request, "identity", permissions.policies),
    ...caps(permissions).flatMap(([layer, policy]) => denials(request, layer, [policy])),
  ];
}

/** Each Deny that applies or may apply. A policy that cannot be read may hold one. */
function denials(request: Request, layer: Layer, policies: readonly Policy[], callerTest?: CallerTest): Verdict[] {
  const applying = candidates(request, "Deny", policies, callerTest).filter(({ truth }) => truth !== "no");
  return [...applying.map((candidate) => verdictOf(layer, candidate)), ...unreadable(layer, policies)];
}

/** Whether some Allow applies, whatever is denied. */
function grant(request: Request, layer: Layer, policies: readonly Policy[], callerTest?: CallerTest): Verdict {
  const allows = candidates(request, "Allow", policies, callerTest);
  const best = allows.find(({ truth }) => truth === "yes") ?? allows.find(({ truth }) => truth === "maybe");
  if (best) return verdictOf(layer, best);
  const near = allows.find(({ element }) => element !== "action" && element !== "principal");
  const hint = near ? `; ${near.label} would, but its ${near.element} does not match` : "";
  const reason = `no ${LAYER_NAMES[layer]} allows it${hint}`;
  return unreadable(layer, policies)[0] ?? { decision: "deny", layer, reason };
}

function candidates(
  request: Request,
  effect: Statement["Effect"],
  policies: readonly Policy[],
  callerTest: CallerTest = () => "yes",
): Candidate[] {
  const keys = keysOf(request);
  return policies.flatMap((policy) => {
    if (!("document" in policy)) return [];
    const scope = { keys, variables: policy.document.Version === "2012-10-17" };
    return policy.document.Statement.flatMap((statement, index) => {
      if (statement.Effect !== effect) return [];
      const label = `statement ${statement.Sid ? `"${statement.Sid}"` : index + 1} of ${policy.name}`;
      return { ...fitOf(statement, request, scope, callerTest(statement)), policy: policy.name, statement, label };
    });
  });
}

function verdictOf(layer: Layer, { truth, element, label, policy, statement }: Candidate): Verdict {
  const decision = statement.Effect === "Allow" ? "allow" : "deny";
  const source = { layer, policy, statement };
  if (truth === "yes")
    return { ...source, decision, reason: `${label} ${decision === "allow" ? "allows" : "denies"} it` };
  return { ...source, decision: "unknown", reason: `${label} may ${decision} it, depending on its ${element}` };
}

function unreadable(layer: Layer, policies: readonly Policy[]): Verdict[] {
  return policies.flatMap((policy): Verdict[] => {
    if ("document" in policy) return [];
    const reason = `${policy.name} could not be read: ${policy.unreadable}`;
    return [{ decision: "unknown", layer, policy: policy.name, reason }];
  });
}
