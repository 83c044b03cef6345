import type { ParsedCall } from "../gateway/call.ts";
import { GLOBAL_SERVICES, RATES } from "./figures.ts";

/** AWS's limits on the rate of calls. They are never scaled, so what they refuse, AWS would. */
export class Buckets {
  /** How often each `service:Action` was refused. */
  readonly refused = new Map<string, number>();
  private readonly levels = new Map<string, { tokens: number; at: number }>();

  /** Takes a token for the call, if there is one. */
  admits({ service, region, action }: Pick<ParsedCall, "service" | "region" | "action">, now: number): boolean {
    const rate = RATES.find((one) => one.service === service && (one.actions?.test(action) ?? true));
    if (!rate) return true;
    const key = [service, GLOBAL_SERVICES.includes(service) || region, rate.isShared ?? action].join();
    const last = this.levels.get(key) ?? { tokens: rate.burst, at: now };
    const tokens = Math.min(rate.burst, last.tokens + ((now - last.at) / 1000) * rate.perSecond);
    if (tokens >= 1) {
      this.levels.set(key, { tokens: tokens - 1, at: now });
      return true;
    }
    const name = `${service}:${action}`;
    this.refused.set(name, (this.refused.get(name) ?? 0) + 1);
    return false;
  }
}
