import {
  type Fact,
  isKnown,
  type KubernetesFacts,
  known,
  pending,
  type StepRelease,
  Unknown,
} from "../../facts/index.ts";
import { guardsOfChart } from "../chart-webhooks.ts";
import { chartNameIn, releaseFacts } from "../helm-releases.ts";
import { type Json, overlay, recordOf, recordsOf } from "../json.ts";
import { parseYaml } from "./documents.ts";
import { attributeOf } from "./identities.ts";
import { ROLE, soleSource } from "./links.ts";
import type { Path, Resource } from "./resource.ts";
import type { Stack } from "./stack.ts";

export function readRelease(stack: Stack, release: Resource): KubernetesFacts {
  const described = {
    chart: chartOf(release),
    name: attributeOf(release, "name"),
    namespace: known(release.text("namespace")) ?? "default",
    values: valuesOf(stack, release),
    version: known(release.text("version")),
    // Version 3 of the provider made an object of this block.
    appVersion: known(release.text("metadata", 0, "app_version")) ?? known(release.text("metadata", "app_version")),
  };
  return releaseFacts(described, release.origin);
}

function chartOf(release: Resource): string {
  return chartNameIn(attributeOf(release, "chart"));
}

export function readReleaseStep(stack: Stack, release: Resource): StepRelease {
  return {
    chart: chartOf(release),
    namespace: known(release.text("namespace")) ?? "default",
    createsNamespace: release.flag("create_namespace") === true,
    waits: release.flag("wait") !== false || release.flag("atomic") === true,
    guards: guardsOfChart(chartOf(release), valuesOf(stack, release)),
  };
}

function valuesOf(stack: Stack, release: Resource): Fact<Json> {
  const texts = release.texts("values");
  const settings = ["set", "set_sensitive", "set_list"];
  const hidden = settings.map((name) => release.get(name)).find((value) => value instanceof Unknown);
  if (!isKnown(texts) || hidden) return hidden ?? (texts as Unknown);
  const documents = texts.map((text) => parseYaml(release, text));
  if (!documents.every(isKnown)) return documents.find((document) => document instanceof Unknown);
  const values = recordsOf(documents.flat()).reduce(overlay, {});
  const paths = settings.flatMap((name) => release.blocks(name));
  return paths.reduce(
    (all, path) =>
      recordOf(assigned(all, keysOf(attributeOf(release, ...path, "name")), settingAt(stack, release, path))),
    values,
  );
}

function settingAt(stack: Stack, release: Resource, at: Path): unknown {
  const value = release.get(...at, "value");
  const name = attributeOf(release, ...at, "name");
  if (value instanceof Unknown)
    return (name.endsWith("role-arn") && soleSource(stack, release, [...at, "value"], ROLE)) || pending(name);
  if (typeof value !== "string") return value;
  return /^\{.*\}$/.test(value) ? value.slice(1, -1).split(",") : value.replaceAll("\\,", ",");
}

/** The steps of a name as `--set` takes it: `a.b\.c[0]`. */
function keysOf(name: string): Path {
  const steps = name.matchAll(/\[(\d{1,3})\]|((?:\\.|[^.[\\])+)/g);
  return [...steps].map(([, index, key = ""]) => (index ? Number(index) : key.replaceAll(/\\(.)/g, "$1")));
}

function assigned(holder: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === "string") return { ...recordOf(holder), [step]: assigned(recordOf(holder)[step], rest, value) };
  const list = Array.isArray(holder) ? [...holder] : [];
  list[step] = assigned(list[step], rest, value);
  return list;
}
