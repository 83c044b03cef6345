import { createHash } from "node:crypto";
import { drawLives } from "../../test/support/arbitrary-edit.ts";

/** Ctrl-C, a kill of Hawser alone, or one of the engine and Helm too. */
const KINDS = ["SIGINT", "SIGKILL", "SIGKILL of all"] as const;

export interface Interrupt {
  readonly kind: (typeof KINDS)[number];
  /** How far into the command's usual time, from 0 up to 1. */
  readonly share: number;
}

/** All that the seed decides for one spec. */
export interface Fate {
  readonly index: number;
  readonly spec: any;
  readonly edits: readonly string[];
  readonly losesState: boolean;
  readonly ending: "round trip" | "destroy";
  interruptOf(step: string): Interrupt | undefined;
}

/** A step that is interrupted runs twice, so not all are. */
const INTERRUPTED_SHARE = 0.5;

/** A region is emptied with its spec's life, so those that live side by side need one each. */
const REGIONS = [
  ["us-gov-west-1", "us-gov-east-1"],
  ["cn-northwest-1", "cn-north-1"],
  ["us-west-2", "us-east-1", "eu-west-1", "us-east-2", "eu-central-1", "ap-southeast-2", "eu-north-1"],
];

/** Specs that share a sandbox must not bring things under the same ids and names. */
function apart(spec: any, index: number) {
  const regions = REGIONS.find((some) => some.includes(spec.region))!;
  const text = JSON.stringify(spec)
    .replace(/\b(vpc|subnet|tgw)-0123/g, `$1-0${String(index % 1000).padStart(3, "0")}`)
    .replaceAll(spec.region, regions[index % regions.length]!)
    .replaceAll("shop.example.com", `shop${index}.example.com`);
  return JSON.parse(text);
}

export function drawFates(seed: number, count: number, editsEach: number): Fate[] {
  return drawLives(seed, count, editsEach).map(({ spec, edits }, index) => {
    const draw = (what: string) =>
      createHash("sha256").update(`${seed} ${index} ${what}`).digest().readUInt32BE() / 2 ** 32;
    return {
      ...{ index, edits, spec: apart(spec, index) },
      losesState: draw("loses its state") < 1 / 3,
      ending: draw("ending") < 0.6 ? "round trip" : "destroy",
      interruptOf: (step) =>
        draw(step) < INTERRUPTED_SHARE
          ? { kind: KINDS[Math.floor(draw(`how ${step}`) * KINDS.length)]!, share: draw(`when ${step}`) }
          : undefined,
    };
  });
}

/** Takes the specs through their lives, several at a time, and never two in one region. */
export async function inTurns(fates: readonly Fate[], together: number, live: (fate: Fate) => Promise<void>) {
  const waiting = [...fates];
  const running = new Map<string, Promise<unknown>>();
  while (waiting.length + running.size > 0) {
    const next = running.size < together && waiting.find(({ spec }) => !running.has(spec.region));
    if (next) {
      waiting.splice(waiting.indexOf(next), 1);
      running.set(
        next.spec.region,
        live(next).finally(() => running.delete(next.spec.region)),
      );
    } else await Promise.race(running.values());
  }
}
