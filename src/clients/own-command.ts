import { createRequire } from "node:module";

/** How to start this very Hawser, wherever it is installed. */
export function ownCommand(): string[] {
  return [process.execPath, createRequire(import.meta.url).resolve("#cli")];
}
