import { createHash } from "node:crypto";
import type { HabitSettings } from "../protocol.ts";
import { SHORTAGE_CHANCE, SPANS, type Span, type SpanName } from "./figures.ts";

/** How long each thing takes in one sandbox, and which are still under way. With no settings, nothing takes any time. */
export class Habits {
  readonly settings: HabitSettings | undefined;
  private readonly onSettled: () => void;
  private readonly draws = new Map<string, number>();
  private readonly underWay = new Map<string, NodeJS.Timeout>();
  private readonly askedPools = new Set<string>();

  constructor(settings: HabitSettings | undefined, onSettled: () => void = () => {}) {
    this.settings = settings;
    this.onSettled = onSettled;
  }

  /** The next of a series of numbers from 0 up to 1. Each subject has its own, so that one's order does not move another's. */
  draw(subject: string): number {
    const nth = this.draws.get(subject) ?? 0;
    this.draws.set(subject, nth + 1);
    return createHash("sha256").update(`${this.settings?.seed} ${subject} ${nth}`).digest().readUInt32BE() / 2 ** 32;
  }

  /** How long the region's next such thing takes. */
  nextMs(name: SpanName, region: string): number {
    if (!this.settings) return 0;
    const { seconds, isUnscaled }: Span = SPANS[name];
    const [least, most] = seconds;
    const drawn = least + (most - least) * this.draw(`${name} ${region}`);
    return (drawn * 1000) / (isUnscaled ? 1 : this.settings.scale);
  }

  begin(name: SpanName, region: string, id: string): void {
    if (!this.settings) return;
    const key = `${name} ${id}`;
    const end = (): void => {
      this.underWay.delete(key);
      this.onSettled();
    };
    clearTimeout(this.underWay.get(key));
    this.underWay.set(key, setTimeout(end, this.nextMs(name, region)));
  }

  isUnderWay(name: SpanName, id: string): boolean {
    return this.underWay.has(`${name} ${id}`);
  }

  /** EC2's words, if the zone has no such instance for now. */
  shortageOf(region: string, zone: string, instanceType: string): string | undefined {
    const pool = `${zone} ${instanceType}`;
    if (!this.askedPools.has(pool) && this.draw(pool) < SHORTAGE_CHANCE) this.begin("shortage", region, pool);
    this.askedPools.add(pool);
    return this.isUnderWay("shortage", pool)
      ? `We currently do not have sufficient ${instanceType} capacity in the Availability Zone you requested (${zone}). Our system will be working on provisioning additional capacity.`
      : undefined;
  }
}
