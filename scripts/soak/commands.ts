import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { hawser } from "../../test/support/cli.ts";
import type { Interrupt } from "./fates.ts";
import { cutShort, killWithDescendants } from "./interrupt.ts";

/** Runs one spec's commands in a sandbox, and keeps all that they print in its log. */
export class Commands {
  private readonly sandbox: Sandbox;
  private readonly id: string;
  private readonly deadline: AbortSignal;

  constructor(sandbox: Sandbox, id: string, deadline: AbortSignal) {
    this.sandbox = sandbox;
    this.id = id;
    this.deadline = deadline;
  }

  log(text: string) {
    appendFileSync(join(this.sandbox.directory, `${this.id}.log`), `${text}\n`);
  }

  /** Whatever its exit code. */
  hawser(args: readonly string[]) {
    this.deadline.throwIfAborted();
    this.log(`\n$ hawser ${args.join(" ")}`);
    const command = hawser([...args], { cwd: this.sandbox.directory });
    const stop = () => killWithDescendants(command);
    this.deadline.addEventListener("abort", stop);
    void command.then(({ all, exitCode, durationMs }) => {
      this.deadline.removeEventListener("abort", stop);
      this.log(`${all}\n[exit ${exitCode} after ${Math.round(durationMs / 1000)} s]`);
    });
    return command;
  }

  async succeed(args: readonly string[]) {
    const { exitCode, stdout } = await this.hawser(args);
    if (exitCode !== 0) throw new Error(`${args[0]} exited with ${exitCode}`);
    return stdout;
  }

  /** Returns how the command ended, if it did before the interrupt. */
  async interrupt(args: readonly string[], interrupt: Interrupt, usualMs: number) {
    const command = this.hawser(args);
    const wasCut = await cutShort(command, interrupt, usualMs);
    const result = await command;
    if (wasCut) this.log(`[${interrupt.kind}]`);
    return wasCut ? undefined : result;
  }

  engine(args: string[]) {
    return execa(this.sandbox.engine, args, { env: this.sandbox.env, cancelSignal: this.deadline });
  }

  async kubectl(args: string[], input = "") {
    const { directory: cwd, kubectl } = this.sandbox;
    const env = { ...this.sandbox.env, KUBECACHEDIR: join(cwd, ".kube") };
    const options = { cwd, env, input, cancelSignal: this.deadline };
    return (await execa(kubectl, ["--kubeconfig", `${this.id}.kubeconfig`, ...args], options)).stdout;
  }
}
