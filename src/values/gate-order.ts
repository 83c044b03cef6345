import type { WantedState } from "./wanted-state.ts";

export const GATE_FORMAT = 1;

/** What a built root hands to `hawser gate`. Users keep such roots, so every format stays readable. */
export interface GateOrder {
  readonly format: typeof GATE_FORMAT;
  readonly region: string;
  readonly cluster: { readonly name: string; readonly endpoint: string; readonly certificateAuthority: string };
  readonly wanted: WantedState;
}
