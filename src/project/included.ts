import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { VariableUse } from "../spec/env-reference.ts";
import { SpecError } from "../spec/faults.ts";
import { fit } from "../spec/fit.ts";
import { type ParsedSpec, refuse } from "../spec/parse.ts";
import { manifestProblems } from "../spec/rules/manifests.ts";
import type { ClusterSpec, ManifestsSpec } from "../spec/schema/cluster.ts";
import { freeForm } from "../spec/schema/scalars.ts";
import { holds, locate, type Path, type Source } from "../spec/source.ts";
import { KUBERNETES_LIMITS, readKubernetesYaml } from "../spec/yaml.ts";
import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import { type JsonObject, mergeObjects } from "../values/json.ts";
import { readText } from "./read-text.ts";

type ChartSpec = NonNullable<ClusterSpec["charts"]>[string];

interface Document {
  readonly file: string;
  readonly source: Source;
}

/** The same spec with what its `valuesFiles` and `files` hold in their place. Faults are located in those files. */
export function withIncludedFiles(parsed: ParsedSpec, directory: string): ParsedSpec {
  const { charts, manifests } = parsed.spec;
  if (!charts && !manifests) return parsed;
  const includer = new Includer(parsed, directory);
  const each = <T>(map: Record<string, T>, expand: (name: string, one: T) => T): Record<string, T> =>
    Object.fromEntries(Object.entries(map).map(([name, one]) => [name, expand(name, one)]));
  const spec = {
    ...parsed.spec,
    ...(charts && { charts: each(charts, (name, chart) => includer.chart(name, chart)) }),
    ...(manifests && { manifests: each(manifests, (name, set) => includer.manifests(name, set)) }),
  };
  const whole = { spec, uses: [...parsed.uses, ...includer.uses], locate: (path: Path) => includer.locate(path) };
  refuse(whole, [...manifestProblems(spec)]);
  return whole;
}

class Includer {
  readonly uses: VariableUse[] = [];
  readonly #parsed: ParsedSpec;
  readonly #folder: string;
  /** By the path of the spec at which they stand, the last first. */
  readonly #included = new Map<string, Document[]>();

  constructor(parsed: ParsedSpec, directory: string) {
    const { file } = parsed.locate([]);
    this.#parsed = parsed;
    this.#folder = file === undefined ? directory : dirname(file);
  }

  chart(name: string, chart: ChartSpec): ChartSpec {
    const layers = (chart.valuesFiles ?? [])
      .flatMap((file, index) => this.#documentsOf(this.#pathOf(file), ["charts", name, "valuesFiles", index]))
      .map((document) => this.#include(document, ["charts", name, "values"]));
    return { ...chart, values: [...layers, chart.values ?? {}].reduce(mergeObjects) };
  }

  manifests(name: string, set: ManifestsSpec): ManifestsSpec {
    const { files = [], objects = [] } = set;
    const documents = files.flatMap((given, index) => {
      const namedAt = ["manifests", name, "files", index];
      const found = filesAt(this.#pathOf(given)).flatMap((file) => this.#documentsOf(file, namedAt));
      // Taking it for empty would delete all that it held.
      if (found.length === 0) this.#stop(namedAt, `${this.#pathOf(given)} holds no object.`);
      return found.flatMap(itemsOf);
    });
    const read = documents.map((one, index) =>
      this.#include(one, ["manifests", name, "objects", objects.length + index]),
    );
    return { ...set, objects: [...objects, ...read] };
  }

  locate(path: Path): Location {
    const depth = path[0] === "charts" ? 3 : 4;
    const [documents, rest] = [this.#included.get(JSON.stringify(path.slice(0, depth))), path.slice(depth)];
    const found = path[0] === "charts" ? documents?.find(({ source }) => holds(source, rest)) : documents?.[0];
    return found ? locate(found.source, rest, found.file) : this.#parsed.locate(path);
  }

  #pathOf(name: string): string {
    return isAbsolute(name) ? name : join(this.#folder, name);
  }

  #documentsOf(file: string, namedAt: Path): Document[] {
    try {
      return readKubernetesYaml(readText(file, KUBERNETES_LIMITS.bytes), file).map((source) => ({ file, source }));
    } catch (error) {
      if (error instanceof SpecError || !(error instanceof HawserError)) throw error;
      return this.#stop(namedAt, error.message);
    }
  }

  #include(document: Document, path: Path): JsonObject {
    const { value, uses, problems } = fit(document.source, freeForm, path);
    const within = (at: Path): Location => locate(document.source, at.slice(path.length), document.file);
    if (problems.length > 0)
      throw new SpecError(problems.map((one) => ({ location: within(one.path), message: one.message })));
    const key = JSON.stringify(path);
    this.#included.set(key, [document, ...(this.#included.get(key) ?? [])]);
    this.uses.push(...uses);
    return value as JsonObject;
  }

  #stop(path: Path, message: string): never {
    throw new SpecError([{ location: this.#parsed.locate(path), message }]);
  }
}

/** Hidden files are an editor's or git's. */
function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !/(^|[\\/])\./.test(name))
    .sort()
    .map((name) => join(path, name))
    .filter((file) => !isFolder(file));
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** `kubectl get -o yaml` prints several objects as one List. */
function itemsOf({ file, source }: Document): Document[] {
  const [kind, items] = ["kind", "items"].map((key) => (source.kind === "map" ? source.entries.get(key) : undefined));
  const isList = kind?.kind === "scalar" && kind.text.endsWith("List") && items?.kind === "list";
  return isList ? items.items.map((item) => ({ file, source: item })) : [{ file, source }];
}
