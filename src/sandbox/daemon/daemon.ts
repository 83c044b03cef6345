import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import pLimit from "p-limit";
import { messageOf } from "../../values/failure.ts";
import { type HttpAnswer, Moto } from "../account/moto.ts";
import { Sessions } from "../account/sessions.ts";
import { listenOnLoopback } from "../control-plane/front-door.ts";
import { certificateHosts } from "../gateway/certificates.ts";
import { answerAws } from "../gateway/gateway.ts";
import { Buckets } from "../habits/buckets.ts";
import { Habits } from "../habits/habits.ts";
import { Pages } from "../habits/pages.ts";
import { propagated } from "../habits/propagation.ts";
import { sandboxFiles } from "../host/files.ts";
import { patienceOf, type World } from "../model/world.ts";
import { CONTROL_PATH, type DaemonRecord, daemonTitle, type HabitSettings } from "../protocol.ts";
import { CONTROL_CALLS } from "./control.ts";
import { playRound } from "./round.ts";

const PAUSE_MS = 150;
/** Back-offs and time limits need a round now and then, even when nothing changes. */
const HEARTBEAT_MS = 1000;

/** The daemon leads a process group, which holds moto and every control plane. */
function endAll(): void {
  process.kill(0, "SIGKILL");
}

/** Serves the current directory's sandbox until it is killed, or its files are gone. */
async function runDaemon(programs: string, settings: HabitSettings | undefined): Promise<void> {
  const files = sandboxFiles(".");
  const secret = randomBytes(24).toString("hex");
  let isAwake = false;
  const wake = (): void => {
    isAwake = true;
  };
  const server = createServer({ keepAliveTimeout: 120_000 });
  const habits: Habits = new Habits(settings, () => world.moto.propagated());
  const world: World = {
    ...{
      programs,
      files,
      wake,
      sessions: new Sessions(),
      clusters: [],
      machines: new Map(),
      activations: new Map(),
      calls: new Map(),
      faultsInARow: new Map(),
      habits,
      buckets: new Buckets(),
      pages: new Pages(),
    },
    endpoint: `http://127.0.0.1:${await listenOnLoopback(server)}`,
    moto: await Moto.start(programs, {
      onChange: wake,
      onExit: endAll,
      propagated: (view) => propagated(habits, view),
    }),
    conditions: { patienceMs: patienceOf(habits) },
    regionConditions: new Map(),
    isOperatorEdited: false,
    inTurn: pLimit(1),
    log: (error) => process.stderr.write(`${new Date().toISOString()} ${inspect(error)}\n`),
  };
  process.title = daemonTitle(secret);
  server.on("request", (request, response) => {
    answer(world, secret, request)
      .catch((error): HttpAnswer => ({ status: 500, headers: {}, body: messageOf(error) }))
      .then(({ status, headers, body }) => response.writeHead(status, headers).end(body));
  });
  server.on("connect", certificateHosts(world));
  const record: DaemonRecord = { pid: process.pid, endpoint: world.endpoint, secret, habits: settings };
  await writeFile(`${files.record}.new`, JSON.stringify(record), { mode: 0o600 });
  await rename(`${files.record}.new`, files.record);
  for (let last = 0; existsSync(files.record); await sleep(PAUSE_MS)) {
    if (!isAwake && Date.now() - last < HEARTBEAT_MS) continue;
    [isAwake, last] = [false, Date.now()];
    await world.inTurn(() => playRound(world)).catch(world.log);
  }
  endAll();
}

async function answer(world: World, secret: string, request: IncomingMessage): Promise<HttpAnswer> {
  const { method = "GET", url = "/", headers } = request;
  const body = await buffer(request);
  if (!url.startsWith(CONTROL_PATH)) return answerAws(world, { method, url, headers, body });
  const call = CONTROL_CALLS.get(url.slice(CONTROL_PATH.length));
  if (!call || headers.authorization !== `Bearer ${secret}`) return { status: 403, headers: {}, body: "Forbidden" };
  return { status: 200, headers: {}, body: JSON.stringify(await call(world, JSON.parse(String(body)) as never)) };
}

const [programs = "", settings] = process.argv.slice(2);
await runDaemon(programs, settings ? JSON.parse(settings) : undefined);
