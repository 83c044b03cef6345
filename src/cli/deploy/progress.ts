import { createLogUpdate } from "log-update";
import type { DeployEvent } from "../../values/events.ts";
import { formatFinding } from "../findings/text.ts";
import { paragraphs } from "../paragraphs.ts";
import { colorsFor, note, shown } from "../terminal.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** A log shows a sign of life this often, since CI systems end a job that is silent. */
const HEARTBEAT_MS = 30_000;

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

interface Running {
  readonly since: number;
  detail: string;
}

/** Shows a run's events on stderr: live in a terminal, and as plain lines anywhere else. */
export class Progress {
  private readonly running = new Map<string, Running>();
  private readonly colors = colorsFor(process.stderr);
  private readonly live =
    process.stderr.isTTY && process.env.TERM !== "dumb"
      ? createLogUpdate(process.stderr, { showCursor: true })
      : undefined;
  private readonly timer = setInterval(() => this.tick(), this.live ? FRAME_MS : HEARTBEAT_MS).unref();

  show(event: DeployEvent): void {
    if (event.type === "note") this.keep(paragraphs(event.message, process.stderr));
    else if (event.type === "finding") this.keep(formatFinding(event.finding, { colors: this.colors }));
    else if (event.type === "progress") Object.assign(this.running.get(event.step) ?? {}, { detail: event.detail });
    else if (event.status === "started") this.start(event.step);
    else this.finish(event.step, event.status);
  }

  close(): void {
    clearInterval(this.timer);
    this.live?.clear();
  }

  private start(step: string): void {
    this.running.set(step, { since: Date.now(), detail: "" });
    if (!this.live) note(`${step}: started`);
  }

  private finish(step: string, status: "done" | "failed"): void {
    const elapsed = formatDuration(Date.now() - (this.running.get(step)?.since ?? Date.now()));
    this.running.delete(step);
    const mark = status === "done" ? this.colors.green("✔") : this.colors.red("✖");
    const plain = `${step}: ${status === "done" ? "done in" : "stopped after"} ${elapsed}`;
    this.keep(this.live ? `${mark} ${step} ${this.colors.dim(elapsed)}` : plain);
  }

  private keep(text: string): void {
    this.live?.clear();
    note(text);
  }

  private tick(): void {
    const frame = this.colors.cyan(SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length]);
    const lines = [...this.running].map(([step, { since, detail }]) => {
      const standing = [formatDuration(Date.now() - since), detail].filter(Boolean).join(", ");
      return this.live ? `${frame} ${step} ${this.colors.dim(standing)}` : `${step}: still running, ${standing}`;
    });
    if (lines.length === 0) return;
    if (this.live) this.live(shown(lines.join("\n")));
    else note(lines.join("\n"));
  }
}
