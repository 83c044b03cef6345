import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type ChartInfo, describeArchive } from "../clients/helm/archive.ts";
import { Helm } from "../clients/helm/helm.ts";
import { packChart, pullChart } from "../clients/helm/pull.ts";
import type { Project } from "../project/project.ts";
import { writeIfChanged } from "../project/write-files.ts";
import { type ChartAddress, describeAddress, isLocalChart } from "../values/chart-source.ts";
import { HawserError } from "../values/failure.ts";
import { hashOf } from "../values/hash.ts";

export interface Chart extends ChartInfo {
  /** A copy in the cache. So what is installed is what was planned, though the folder is edited in between. */
  readonly archive: string;
}

/** One version of a remote chart. With a digest, nothing else is accepted under that version. */
export interface Pin {
  readonly version: string;
  readonly digest?: string;
}

const EXACT = /^v?\d+\.\d+\.\d+([-+]\S*)?$/;

const stores = new WeakMap<Project, ChartStore>();

/** One for a whole run, so that a range stands for one version from the check to the install. */
export function storeOf(project: Project): ChartStore {
  const store = stores.get(project) ?? new ChartStore(project);
  stores.set(project, store);
  return store;
}

/** A spec's charts as archives, and what was worked out from them. A chart that is cached needs no Helm and no network. */
export class ChartStore {
  readonly helm: Helm;
  readonly #specFolder: string;
  readonly #folder: string;
  readonly #charts = new Map<string, Promise<Chart>>();

  constructor({ env, directory, workDirectory }: Pick<Project, "env" | "directory" | "workDirectory">) {
    this.helm = new Helm(env);
    this.#specFolder = directory;
    this.#folder = join(workDirectory, "charts");
  }

  get(address: ChartAddress, pin?: Pin, signal?: AbortSignal): Promise<Chart> {
    const key = JSON.stringify([describeAddress(address), pin]);
    const chart =
      this.#charts.get(key) ??
      (isLocalChart(address) ? this.#local(address.chart, signal) : this.#remote(address, pin, signal));
    this.#charts.set(key, chart);
    return chart;
  }

  /** The result of the work, which is done anew only when its inputs differ from the last under this name. */
  async remembered<T>(name: string, inputs: unknown, work: () => Promise<T>): Promise<T> {
    const [file, key] = [`${hashOf(name)}.json`, hashOf(inputs)];
    const before = readJson<{ key: string; result: T }>(join(this.#folder, file));
    if (before?.key === key) return before.result;
    const result = await work();
    this.#write(file, JSON.stringify({ key, result }));
    return result;
  }

  async #local(given: string, signal: AbortSignal | undefined): Promise<Chart> {
    const path = resolve(this.#specFolder, given);
    if (!existsSync(path))
      throw new HawserError("input", `${path} does not exist. For a chart in a repository, give \`repository\``);
    if (!statSync(path).isDirectory()) return this.#keep(readFileSync(path));
    if (!existsSync(join(path, "Chart.yaml"))) throw new HawserError("input", `${path} has no Chart.yaml`);
    const pack = async (): Promise<Chart> => this.#keep(await packChart(this.helm, path, signal));
    const digest = await this.remembered(path, stampsIn(path), async () => (await pack()).digest);
    return this.#cached(digest) ?? pack();
  }

  async #remote(address: ChartAddress, pin: Pin | undefined, signal: AbortSignal | undefined): Promise<Chart> {
    const cached = pin?.digest && this.#cached(pin.digest);
    if (cached) return cached;
    // A registry's tag need not be spelt as the chart spells its version.
    const version = pin && !EXACT.test(address.version ?? "") ? pin.version : address.version;
    const chart = this.#keep(await pullChart(this.helm, { ...address, version }, signal));
    if (!pin?.digest || pin.digest === chart.digest) return chart;
    throw new HawserError(
      "operation",
      `Version ${pin.version} was published anew: the lock has ${pin.digest}, and it is now ${chart.digest}. If you trust it, apply with --upgrade`,
    );
  }

  #cached(digest: string): Chart | undefined {
    const archive = join(this.#folder, fileOf(digest));
    try {
      const info = describeArchive(readFileSync(archive));
      return info.digest === digest ? { ...info, archive } : undefined;
    } catch {
      return undefined;
    }
  }

  #keep(archive: Buffer): Chart {
    const info = describeArchive(archive);
    return this.#cached(info.digest) ?? { ...info, archive: this.#write(fileOf(info.digest), archive) };
  }

  #write(name: string, content: string | Buffer): string {
    writeIfChanged(join(this.#folder, ".gitignore"), "*\n");
    writeFileAtomic.sync(join(this.#folder, name), content, { fsync: false, mode: 0o600 });
    return join(this.#folder, name);
  }
}

function fileOf(digest: string): string {
  return `${digest.replace(/\W/g, "-")}.tgz`;
}

/** Changes whenever a file in the folder does. */
function stampsIn(folder: string): unknown[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return [name, stats?.size, stats?.ctimeMs];
  });
}

function readJson<T>(file: string): T | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}
