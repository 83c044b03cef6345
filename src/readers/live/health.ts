import type { Health } from "../../facts/index.ts";

interface Described {
  readonly status?: string;
  readonly health?: { readonly issues?: ReadonlyArray<{ readonly code?: string; readonly message?: string }> };
}

/** EKS tells the health of clusters, groups, profiles and add-ons alike. */
export function healthOf({ status = "UNKNOWN", health }: Described = {}): Health {
  return { status, issues: (health?.issues ?? []).map(({ code = "Unknown", message = code }) => ({ code, message })) };
}
