import { spawn } from "node:child_process";

// A program of its own, which stands between Hawser and the engine. When its standard input ends, because Hawser closed
// it or was killed, it sends the engine one SIGINT and keeps reading its output. So the engine always saves its state
// and stops: a second signal, or a broken pipe, would end it at once.

const [program = "", ...args] = process.argv.slice(2);
const engine = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });

for (const [from, to] of [
  [engine.stdout, process.stdout],
  [engine.stderr, process.stderr],
] as const) {
  to.on("error", () => {});
  from.on("data", (chunk: Buffer) => to.write(chunk));
}

process.stdin.on("close", () => engine.kill("SIGINT")).resume();
engine.on("error", (error) => process.stderr.write(`${error.message}\n`));
engine.on("close", (code) => {
  process.exitCode = code ?? 1;
  process.stdin.destroy();
});
