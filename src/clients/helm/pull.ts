import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Helm, HelmError, inScratchFolder } from "./helm.ts";

const MS_TO_FETCH = 60_000;
const LOOPBACK = /^oci:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/]/;

export interface RemoteChart {
  /** An `oci://` address, or a name in `repository`. */
  readonly chart: string;
  readonly repository?: string;
  /** A version or a range. Without one, the newest that is no pre-release. */
  readonly version?: string;
}

type Run = (...args: string[]) => Promise<string>;

/** A chart's archive, fetched with the credentials that `helm registry login` and `helm repo add` stored. */
export function pullChart(helm: Helm, remote: RemoteChart, signal?: AbortSignal): Promise<Buffer> {
  const { chart, repository, version } = remote;
  return inScratchFolder(async (folder) => {
    // Indexes go to the scratch folder, so that none is stale and the user's own stay as they are.
    const env = { HELM_REPOSITORY_CACHE: join(folder, "indexes") };
    const run: Run = (...args) => helm.run(args, { env, signal, timeoutMs: MS_TO_FETCH });
    const pull: Run = (...args) => run("pull", `--destination=${folder}`, `--version=${version ?? ""}`, ...args);
    if (!repository || repository.startsWith("oci://")) {
      await pullFromRegistry(pull, repository ? `${repository.replace(/\/+$/, "")}/${chart}` : chart);
      return archiveIn(folder);
    }
    const alias = await aliasOf(run, repository);
    if (alias) await run("repo", "update", "--", alias);
    // With `--repo` Helm sends no stored credentials, yet it wants an index of every repository that it knows.
    const unknown = ["--repo", repository, "--repository-config", join(folder, "none.yaml"), chart];
    await pull(...(alias ? ["--", `${alias}/${chart}`] : unknown));
    return archiveIn(folder);
  });
}

/** As with Docker, a registry on this machine may go without TLS. */
function pullFromRegistry(pull: Run, address: string): Promise<string> {
  return pull(address).catch((error: unknown) => {
    const isPlain = error instanceof HelmError && error.message.includes("HTTP response to HTTPS client");
    if (isPlain && LOOPBACK.test(address)) return pull("--plain-http", address);
    throw error;
  });
}

async function aliasOf(run: Run, repository: string): Promise<string | undefined> {
  const known: Array<{ name: string; url: string }> = JSON.parse((await run("repo", "list", "--output=json")) || "[]");
  const bare = (url: string): string => url.replace(/\/+$/, "");
  return known.find(({ url }) => bare(url) === bare(repository))?.name;
}

/** A chart's folder as an archive, without what its `.helmignore` names. */
export function packChart(helm: Helm, chart: string, signal?: AbortSignal): Promise<Buffer> {
  return inScratchFolder(async (folder) => {
    await helm.run(["package", "--destination", folder, chart], { signal });
    return archiveIn(folder);
  });
}

function archiveIn(folder: string): Buffer {
  const file = readdirSync(folder, { withFileTypes: true }).find((entry) => entry.isFile());
  if (!file) throw new HelmError("operation", "Helm wrote no archive");
  return readFileSync(join(folder, file.name));
}
