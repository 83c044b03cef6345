import { stringify } from "yaml";
import type { TestSandbox } from "./sandbox.ts";

/** Keeps a spec, and writes it anew with each change. */
export function editable(box: TestSandbox, file: string, first: object) {
  let spec = first;
  return (change: object = {}) => {
    spec = { ...spec, ...change };
    box.write(file, stringify(spec));
    return file;
  };
}

/** Those of these lines of progress that a run printed, in the order in which each was printed last. */
export function eventsIn(output: string, events: readonly string[]) {
  return events.filter((event) => output.includes(event)).sort((a, b) => output.lastIndexOf(a) - output.lastIndexOf(b));
}

/** Output as one line, whatever width it was wrapped to. */
export function unwrapped(output: string) {
  return output.replace(/\s+/g, " ");
}
