import { parse, type Tags } from "yaml";
import { isJsonObject } from "../../values/json.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { HelmError } from "./helm.ts";

/** One object of what Helm renders. */
export interface Part {
  /** A CRD's schemas are left out here: they can be megabytes of YAML, which take seconds to parse. */
  readonly object: KubeObject;
  /** The document, where `object` is not the whole of it. */
  readonly text?: string;
  /** Whether it comes from a `crds/` folder, and so is no part of the release. */
  readonly isPlainCrd: boolean;
}

const SOURCE = /^# Source: (.*)$/m;
const CRDS_FOLDER = /^[^/]+\/(charts\/[^/]+\/)*crds\//;
const IS_CRD = /^kind: "?CustomResourceDefinition\b/m;
const SCHEMA = /^( +)openAPIV3Schema:\r?\n(?:(?:\1 .*| *(?:#.*)?)\r?(?:\n|$(?![\s\S])))*/gm;

/** As Kubernetes reads YAML: `on` is true and `0644` is octal, but dates, `1:30` and a lone `.` are text. */
function kubernetesTags(tags: Tags): Tags {
  return tags.flatMap((tag): Tags => {
    if (typeof tag === "string") return [tag];
    if (tag.format === "TIME" || /:(timestamp|binary|omap|pairs|set)$/.test(tag.tag)) return [];
    if (tag.collection || !tag.test || !/:(int|float)$/.test(tag.tag)) return [tag];
    return [{ ...tag, test: new RegExp(`(?=[-+]?\\.?\\d)${tag.test.source}`) }];
  });
}

function valueIn(text: string, source: string): unknown {
  try {
    const options = { version: "1.1", uniqueKeys: false, maxAliasCount: -1, logLevel: "error" } as const;
    return parse(text, { ...options, customTags: kubernetesTags });
  } catch {
    // The parser's message quotes the text, which may be a Secret.
    throw new HelmError("operation", `What ${source || "the chart"} renders is not YAML that Hawser can read`);
  }
}

/** The named objects in a release's manifest, or in what `helm template` prints. */
export function partsOf(manifest: string): Part[] {
  let source = "";
  return manifest.split(/^---(?=\s|$)/m).flatMap((text) => {
    // A file of several CRDs has the comment only once.
    source = SOURCE.exec(text)?.[1] ?? source;
    const outline = IS_CRD.test(text) ? text.replace(SCHEMA, "") : text;
    const isPlainCrd = CRDS_FOLDER.test(source);
    const objects = objectsIn(valueIn(outline, source));
    return objects.map((object) => ({ object, isPlainCrd, ...(outline !== text && { text }) }));
  });
}

function objectsIn(value: unknown): KubeObject[] {
  if (!isJsonObject(value) || typeof value.kind !== "string") return [];
  if (value.kind.endsWith("List") && Array.isArray(value.items)) return value.items.flatMap(objectsIn);
  return isJsonObject(value.metadata) && value.metadata.name ? [value as KubeObject] : [];
}

/** The manifest without the documents that hold an object for which the test is true. */
export function manifestWithout(manifest: string, test: (object: KubeObject) => boolean): string {
  const documents = manifest.split(/^---(?=\s|$)/m);
  return documents.filter((text) => !partsOf(text).some(({ object }) => test(object))).join("---");
}

export function wholeOf({ object, text }: Part): KubeObject {
  return text ? { ...(valueIn(text, object.metadata.name) as KubeObject), metadata: object.metadata } : object;
}

export function isHook({ object }: Part): boolean {
  return object.metadata.annotations?.["helm.sh/hook"] !== undefined;
}
