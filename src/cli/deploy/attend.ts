import type { RunOptions } from "../../deploy/run.ts";
import { note } from "../terminal.ts";
import { Progress } from "./progress.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Runs an operation with its progress shown, and with Ctrl-C turned into an orderly stop. */
export async function attend<T>(work: (options: Pick<RunOptions, "onEvent" | "signal">) => Promise<T>): Promise<T> {
  const progress = new Progress();
  const stop = new AbortController();
  const onSignal = (): void => {
    if (stop.signal.aborted) {
      note("Leaving now. The engine still saves its state, and then stops.");
      process.exit(130);
    }
    progress.show({ type: "note", message: "Stopping. Waiting for the engine to save its state." });
    stop.abort();
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await work({ onEvent: (event) => progress.show(event), signal: stop.signal });
  } finally {
    progress.close();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
