import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import { clashesAmong } from "./clashes.ts";
import { formatPlace, quote, SpecError, type SpecFault } from "./faults.ts";
import { nearest } from "./nearest.ts";
import { isBlank, overlaid } from "./overlay.ts";
import { type ParsedSpec, parseSpec } from "./parse.ts";
import { inFile, locate, type MapSource, type Source, sourceAt } from "./source.ts";

/** In lower case, since it names a folder, and some file systems ignore case. */
export const ENVIRONMENT_NAME = /^[a-z0-9][a-z0-9_-]{0,39}$/;

export const ABOUT_ENVIRONMENTS =
  "Clusters by name, for `--env`: each a map that is laid over the rest of the spec, or the path of a file that holds one.";

const KEY = "environments";

/** A spec as one environment has it, before the schema. One that has no environments is its only variant. */
export interface Variant {
  readonly environment?: string;
  readonly file: string | undefined;
  readonly source: Source;
  /** What is wrong with the overlay as an overlay. */
  readonly faults: readonly SpecFault[];
}

/** Reads the file that an environment names, or throws a HawserError. */
export type ReadOverlay = (path: string) => { readonly file: string; readonly source: Source };

/** Throws a SpecError for what no environment can be used with: one that cannot be read, or two that clash. */
export function variantsOf(source: Source, file: string | undefined, read: ReadOverlay): Variant[] {
  const environments = sourceAt(source, [KEY]);
  if (source.kind !== "map" || !environments) return [{ file, source, faults: [] }];
  if (environments.kind !== "map" || environments.entries.size === 0) {
    const message = "Give a map with a key for each environment, such as `dev:` and `prod:`, or remove it.";
    throw new SpecError([{ location: locate(source, [KEY], file), message }]);
  }
  const base = { ...source, entries: new Map([...source.entries].filter(([key]) => key !== KEY)) };
  const variants = gathered([...environments.entries], ([environment, given]): Variant => {
    const stop = (message: string): never => {
      throw new SpecError([{ location: locate(source, [KEY, environment], file), message }]);
    };
    if (!ENVIRONMENT_NAME.test(environment))
      stop(`${quote(environment)} is not an environment's name. Use up to 40 lower-case letters, digits, - and _.`);
    const overlay = overlayOf(given, read, stop);
    if (overlay.entries.has(KEY)) stop("An environment cannot have environments. List them all at the top.");
    const { source: merged, problems } = overlaid(base, overlay);
    const faults = problems.map(({ path, message }) => ({
      location: { ...locate(overlay, path, file), environment },
      message,
    }));
    return { environment, file, source: merged, faults };
  });
  const clashes = clashesAmong(variants).map(({ environment, message }) => ({
    location: locate(source, [KEY, environment], file),
    message,
  }));
  if (clashes.length > 0) throw new SpecError(clashes);
  return variants;
}

function overlayOf(given: Source, read: ReadOverlay, stop: (message: string) => never): MapSource {
  if (given.kind === "map") return given;
  if (isBlank(given)) return { kind: "map", at: given.at, entries: new Map() };
  if (given.kind !== "scalar" || typeof given.value !== "string")
    return stop("Give this environment's settings as a map, or the path of a file that holds them.");
  let found: ReturnType<ReadOverlay>;
  try {
    found = read(given.value);
  } catch (error) {
    if (error instanceof SpecError || !(error instanceof HawserError)) throw error;
    return stop(error.message);
  }
  const overlay = inFile(found.source, found.file);
  return overlay.kind === "map" ? overlay : stop(`${found.file} holds no settings. Write keys of the spec in it.`);
}

/** The variant that `--env` names. Hawser never guesses, as a second environment would change what a command means. */
export function chooseVariant(variants: readonly Variant[], name: string | undefined): Variant {
  const chosen = variants.find(({ environment }) => environment === name);
  if (chosen) return chosen;
  const names = variants.flatMap(({ environment }) => environment ?? []);
  const spec = formatPlace({ file: variants[0]?.file }) || "The spec";
  if (names.length === 0) throw new HawserError("input", `${spec} has no environments. Leave --env out.`);
  if (name === undefined)
    throw new HawserError("input", `${spec} has environments. Name one with --env: ${names.join(", ")}.`);
  const near = nearest(name, names);
  const hint = near ? `Did you mean "${near}"?` : `It has ${names.join(", ")}.`;
  throw new HawserError("input", `${spec} has no environment ${quote(name)}. ${hint}`);
}

export function parseVariant({ environment, file, source, faults }: Variant): ParsedSpec {
  try {
    const parsed = parseSpec(source, file, environment);
    if (faults.length === 0) return parsed;
  } catch (error) {
    throw error instanceof SpecError ? new SpecError([...faults, ...error.faults]) : error;
  }
  throw new SpecError(faults);
}

/** Does the work for every environment, and throws the faults of them all together. */
export function gathered<Item, Result>(items: readonly Item[], work: (item: Item) => Result): Result[] {
  const results: Result[] = [];
  const faults = items.map((item): readonly SpecFault[] => {
    try {
      results.push(work(item));
      return [];
    } catch (error) {
      if (error instanceof SpecError) return error.faults;
      throw error;
    }
  });
  if (results.length < items.length) throw new SpecError(foldShared(faults));
  return results;
}

/** Given a list for each environment, tells once, and with no environment, what holds for them all. */
export function foldShared<Told extends { readonly location?: Location }>(
  lists: ReadonlyArray<readonly Told[]>,
): Told[] {
  const [first = [], second] = lists;
  if (!second) return [...first];
  const general = (told: Told): Told => {
    const { environment: _, ...location } = told.location ?? {};
    return { ...told, location };
  };
  const keyOf = (told: Told): string => JSON.stringify(general(told));
  const keys = lists.map((list) => new Set(list.map(keyOf)));
  const isShared = (told: Told): boolean => keys.every((set) => set.has(keyOf(told)));
  return [...first.filter(isShared).map(general), ...lists.flat().filter((told) => !isShared(told))];
}

export function idOf(stem: string, environment: string | undefined): string {
  return environment === undefined ? stem : `${stem}~${environment}`;
}
