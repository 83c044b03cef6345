import { type Sandbox, startSandbox } from "../sandbox/index.ts";
import { note } from "./terminal.ts";

/** Starts the current directory's sandbox if need be, and points this process and its children at it. */
export async function enterSandbox(): Promise<Sandbox> {
  const sandbox = await startSandbox({ directory: process.cwd(), onProgress: note });
  for (const [name, value] of Object.entries(sandbox.env)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return sandbox;
}
