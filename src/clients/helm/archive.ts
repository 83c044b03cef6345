import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { parseTar } from "nanotar";
import { parse } from "yaml";
import { HawserError } from "../../values/failure.ts";

/** Helm's own limit. */
const MAX_UNPACKED = 100 * 2 ** 20;

/** A chart's files by their paths, each starting with the chart's folder. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

export interface ChartInfo {
  readonly name: string;
  readonly version: string;
  /** Of the files, and not of their dates: packing the same chart again gives the same digest. */
  readonly digest: string;
}

export function describeArchive(archive: Buffer): ChartInfo {
  const files = filesIn(archive);
  const paths = [...files.keys()].sort();
  const metadata = files.get(paths.find((path) => /^[^/]+\/Chart\.yaml$/.test(path)) ?? "")?.toString() ?? "";
  const { name, version } = metadataIn(metadata);
  if (!name || !version) throw new HawserError("input", "It holds no Chart.yaml with a name and a version");
  const hash = createHash("sha256");
  for (const path of paths) hash.update(`${path}\0${files.get(path)?.length}\0`).update(files.get(path) ?? "");
  return { name, version, digest: `sha256:${hash.digest("hex")}` };
}

function metadataIn(text: string): Partial<ChartInfo> {
  try {
    return parse(text, { schema: "failsafe", uniqueKeys: false, logLevel: "error" }) ?? {};
  } catch {
    return {};
  }
}

export function filesIn(archive: Buffer): ChartFiles {
  try {
    const entries = parseTar(gunzipSync(archive, { maxOutputLength: MAX_UNPACKED }));
    return new Map(
      entries.flatMap(({ name, type, data }) => (type === "file" ? [[name, Buffer.from(data ?? [])]] : [])),
    );
  } catch {
    throw new HawserError("input", "It is not a whole .tgz archive of under 100 MB");
  }
}
