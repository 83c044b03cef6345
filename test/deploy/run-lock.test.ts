import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, test, vi } from "vitest";
import { takeRunLock } from "../../src/project/run-lock.ts";
import { folderWith } from "../support/cli.ts";

afterEach(() => vi.useRealTimers());

async function leftByKilledRun(enginePid: number | undefined) {
  const ended = execa(process.execPath, ["--version"]);
  await ended;
  return folderWith({ "run.json": JSON.stringify({ command: "apply", host: hostname(), pid: ended.pid, enginePid }) });
}

const holderIn = (folder: string) => JSON.parse(readFileSync(join(folder, "run.json"), "utf8"));

test("a killed run's lock is taken once its engine has ended", async () => {
  const engine = execa(process.execPath, ["-e", "process.stdin.resume()"]);
  const folder = await leftByKilledRun(engine.pid);

  await takeRunLock(folder, "plan", () => engine.stdin.end());

  expect(engine.exitCode).toBe(0);
  expect(holderIn(folder)).toMatchObject({ command: "plan", pid: process.pid });
});

test("an engine's id that never goes is named, and its lock stays", async () => {
  const folder = await leftByKilledRun(process.pid);
  vi.useFakeTimers({ toFake: ["Date"] });
  const letTimePass = () => setImmediate(() => vi.setSystemTime(Date.now() + 6 * 60_000));

  await expect(takeRunLock(folder, "plan", letTimePass)).rejects.toThrow(
    `was process ${process.pid}, which is still there after 5 minutes`,
  );
  expect(holderIn(folder).command).toBe("apply");
});
