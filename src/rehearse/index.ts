import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { openAws } from "../clients/aws/session.ts";
import { Engine } from "../clients/engine/engine.ts";
import { EngineError } from "../clients/engine/messages.ts";
import { type Diagnosis, diagnoseOnceSettled } from "../doctor/diagnose.ts";
import { openSource } from "../doctor/source-files.ts";
import {
  engineConfig,
  installExtraPrograms,
  installPrograms,
  type Sandbox,
  sandboxStatus,
  startSandbox,
  stopSandbox,
} from "../sandbox/index.ts";
import { type Emit, inStep } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import type { Configuration } from "./configuration.ts";
import { proxiesOf, quotedFlags, strippedEnvironment } from "./environment.ts";
import { requireNoPostRenderer } from "./outside-acts.ts";
import { prepareCopy, readRoot } from "./prepare.ts";
import { installProviders } from "./providers.ts";
import { type Registries, readRegistries } from "./registries.ts";

export interface RehearsalOptions {
  /** The user's own. Little of it reaches the engine. */
  readonly env: NodeJS.ProcessEnv;
  readonly allow?: readonly string[];
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
  readonly ignore?: readonly string[];
  readonly onEvent?: Emit;
  readonly signal?: AbortSignal;
}

export interface Rehearsal {
  /** What the engine reported, if the apply failed. */
  readonly failures: readonly string[];
  readonly clusters: ReadonlyArray<{
    readonly name: string;
    readonly unmodelled: readonly string[];
    readonly diagnosis: Diagnosis;
  }>;
}

type Options = RehearsalOptions & { readonly emit: Emit; readonly registries: Registries };

/** Applies a copy of a Terraform root to a sandbox of its own, examines each cluster, and discards it all. */
export async function rehearse(directory: string, options: RehearsalOptions): Promise<Rehearsal> {
  const modules = await readRoot(directory, options.allow ?? []);
  const emit = options.onEvent ?? (() => {});
  const registries = await registriesOf(directory, options.env, emit);
  const home = realpathSync(mkdtempSync(join(tmpdir(), "hawser-rehearsal-")));
  // The sandbox ends by itself once its files are gone, so this is enough after a second Ctrl-C.
  const discard = (): void => rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  process.once("exit", discard);
  try {
    return await rehearseIn(home, modules, { ...options, emit, registries });
  } catch (error) {
    throw options.signal?.aborted
      ? new HawserError("interrupted", "The rehearsal was stopped, and is discarded.")
      : error;
  } finally {
    await stopSandbox(home).finally(discard);
    process.off("exit", discard);
  }
}

async function registriesOf(directory: string, env: NodeJS.ProcessEnv, emit: Emit): Promise<Registries> {
  try {
    return readRegistries(await openSource(directory), env);
  } catch (error) {
    // The engine reads this file as the older HCL, which allows a little more.
    if (!(error instanceof HawserError)) throw error;
    emit({ type: "note", message: `${error.message} Its registries and mirrors are not used.` });
    return { hosts: "", providerSources: undefined };
  }
}

async function rehearseIn(home: string, modules: readonly Configuration[], options: Options): Promise<Rehearsal> {
  const { emit, signal, allow = [] } = options;
  const onProgress = (message: string): void => emit({ type: "note", message });
  const programs = await installPrograms(onProgress);
  await installExtraPrograms(onProgress);
  const flags = quotedFlags([
    ...(options.varFile ?? []).map((file) => `-var-file=${resolve(file)}`),
    ...(options.var ?? []).map((each) => `-var=${each}`),
  ]);
  mkdirSync(join(home, "home"));
  const env = {
    ...strippedEnvironment(options.env, join(home, "home")),
    TF_CLI_ARGS_get: flags,
    TF_CLI_ARGS_init: flags,
    TF_CLI_ARGS_plan: flags,
  };
  const preparation = { mirror: join(home, "copy"), engine: join(programs.bin, "tofu"), allowed: allow, signal };
  const hosts = join(home, "hosts.tfrc");
  writeFileSync(hosts, options.registries.hosts);
  const root = await inStep(emit, "Copy of the root", () =>
    prepareCopy(modules, { ...preparation, env: { ...env, ...proxiesOf(options.env), TF_CLI_CONFIG_FILE: hosts } }),
  );
  const sandbox = await startSandbox({ directory: home, onProgress });
  const aimed = { ...env, ...sandbox.env };
  await inStep(emit, "Providers", () => initialize(root, sandbox, aimed, options));
  const failures = await apply(new Engine({ program: sandbox.engine, directory: root, env: aimed }), options);
  return { failures, clusters: await inStep(emit, "Doctor", () => examine(home, aimed, options)) };
}

async function initialize(root: string, sandbox: Sandbox, aimed: NodeJS.ProcessEnv, options: Options): Promise<void> {
  const { emit, signal, registries } = options;
  const config = join(sandbox.directory, "providers.tfrc");
  const env = { ...aimed, ...proxiesOf(options.env), TF_CLI_CONFIG_FILE: config };
  const fetched = await installProviders((fromRegistry) => {
    writeFileSync(config, registries.hosts + engineConfig(fromRegistry, registries.providerSources));
    return new Engine({ program: sandbox.engine, directory: root, env }).init({ withArguments: false, signal });
  });
  if (fetched.length > 0)
    emit({
      type: "note",
      message: `The root wants other versions than the sandbox has, so these came from your registry or mirror: ${fetched.join(", ")}.`,
    });
}

async function apply(engine: Engine, { emit, signal, allow = [] }: Options): Promise<string[]> {
  try {
    const { changes } = await inStep(emit, "Plan", () => engine.plan({}, signal));
    const hasReleases = changes.some(({ type }) => type.endsWith("helm_release"));
    if (hasReleases && !allow.includes("postrender")) requireNoPostRenderer(await engine.show(signal));
    await inStep(emit, "Apply", (progress) => {
      let made = 0;
      return engine.apply(({ type, hook }) => {
        if (type === "apply_complete" && hook?.action === "create") progress(`${++made} of ${changes.length}`);
      }, signal);
    });
    return [];
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
    return failuresIn(error);
  }
}

function failuresIn({ diagnostics, message }: EngineError): string[] {
  const lines = diagnostics.map(({ range, address, summary, detail }) =>
    [range && `${range.filename}:${range.start.line}`, address, summary, detail?.trim()].filter(Boolean).join(": "),
  );
  return lines.length > 0 ? [...new Set(lines)] : [message];
}

async function examine(
  home: string,
  env: NodeJS.ProcessEnv,
  { ignore, signal }: Options,
): Promise<Rehearsal["clusters"]> {
  const status = await sandboxStatus(home);
  if (status.state !== "running") throw new HawserError("operation", "The sandbox died during the rehearsal.");
  const clusters = [];
  for (const { name, region, unmodelled } of status.clusters) {
    signal?.throwIfAborted();
    clusters.push({
      name,
      unmodelled,
      diagnosis: await diagnoseOnceSettled(await openAws({ region, env }), name, { ignore }),
    });
  }
  return clusters;
}
