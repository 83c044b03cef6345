import type { Statement } from "./policy.ts";
import type { Request } from "./request.ts";

export type Decision = "allow" | "deny" | "unknown";

export type Layer = "identity" | "boundary" | "session" | "resource";

export interface Verdict {
  readonly decision: Decision;
  /** The kind of policy that decided, or that left the doubt. */
  readonly layer: Layer;
  /** A clause for a message: `statement "NoTags" of policy guard denies it`. */
  readonly reason: string;
  /** The name of the policy that decided. A denial for want of any Allow has none. */
  readonly policy?: string;
  /** The statement that decided. A denial that has one is explicit. */
  readonly statement?: Statement;
}

export const LAYER_NAMES: Readonly<Record<Layer, string>> = {
  identity: "identity-based policy",
  boundary: "permissions boundary",
  session: "session policy",
  resource: "resource-based policy",
};

/** A denial in the words of AWS's AccessDenied errors. */
export function accessDeniedMessage(request: Request, verdict: Verdict): string {
  const { caller, action, resource } = request;
  const user = caller && "arn" in caller ? (caller.session ?? caller.arn) : "anonymous";
  const layer = LAYER_NAMES[verdict.layer];
  const cause = verdict.statement
    ? `with an explicit deny in ${verdict.layer === "identity" ? "an" : "a"} ${layer}`
    : `because no ${layer} allows the ${action} action`;
  return `User: ${user} is not authorized to perform: ${action}${resource === "*" ? "" : ` on resource: ${resource}`} ${cause}`;
}
