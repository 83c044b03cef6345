import { isJsonObject, type JsonObject } from "../../values/json.ts";
import { hasPlaceholder } from "../../values/placeholder.ts";
import { quote } from "../faults.ts";
import type { ClusterSpec } from "../schema/cluster.ts";
import type { Path } from "../source.ts";
import type { Problems } from "./problems.ts";

/** The record of what Hawser owns is one ConfigMap, which holds 1 MB. */
export const MOST_OBJECTS = 4000;

export function* manifestProblems(spec: ClusterSpec): Problems {
  const sets = Object.entries(spec.manifests ?? {});
  for (const [name, { files, objects }] of sets) {
    if (!files && !objects)
      yield { path: ["manifests", name], message: "This holds nothing. Give `files` or `objects`." };
    for (const [index, object] of (objects ?? []).entries())
      yield* objectProblems(object, ["manifests", name, "objects", index]);
  }
  const count = sets.reduce((sum, [, { objects = [] }]) => sum + objects.length, 0);
  if (count > MOST_OBJECTS)
    yield {
      path: ["manifests"],
      message: `These are ${count} objects, and the limit is ${MOST_OBJECTS}. Make a chart of some.`,
    };
}

function* objectProblems(object: JsonObject, path: Path): Problems {
  const metadata = isJsonObject(object.metadata) ? object.metadata : {};
  const refusal = refusalOf(object, metadata);
  if (refusal) return yield { path, message: refusal };
  const names = [
    [["apiVersion"], object.apiVersion, /^([a-z0-9.-]+\/)?v\w+$/],
    [["kind"], object.kind, /^[A-Z]\w*$/],
    [["metadata", "name"], metadata.name, /^(?!\.\.?$)[^\s/%]+$/],
    [["metadata", "namespace"], metadata.namespace ?? "default", /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/],
  ] as const;
  for (const [keys, value, pattern] of names) {
    const message = nameProblem(keys.join("."), value, pattern);
    if (message) yield { path: [...path, ...keys], message };
  }
  yield* textProblems(object, path, /^(ConfigMap|Secret)$/.test(String(object.kind)) ? ["data", "stringData"] : []);
}

function refusalOf(
  { apiVersion, kind }: JsonObject,
  { name, namespace, generateName }: JsonObject,
): string | undefined {
  if (String(apiVersion).startsWith("kustomize.config.k8s.io/"))
    return "Hawser does not run kustomize. Name a file that `kubectl kustomize` has written.";
  if (kind === "ConfigMap" && name === "aws-auth" && (namespace ?? "kube-system") === "kube-system")
    return "Applying aws-auth would erase the rows of nodes and of others. List its principals under `access`.";
  if (name === undefined && generateName !== undefined)
    return "With `generateName`, each apply would make another object. Give it a `name`.";
  return undefined;
}

function nameProblem(field: string, value: unknown, pattern: RegExp): string | undefined {
  if (value === undefined || value === null) return `This Kubernetes object has no ${field}.`;
  if (typeof value !== "string") return `${quote(value)} is no text. Put it in quotes.`;
  if (hasPlaceholder(value)) return `An object's ${field} must be known before the apply. Write it out.`;
  return pattern.test(value) ? undefined : `${quote(value)} cannot be an object's ${field}.`;
}

/** The cluster takes only text in these places, and would say so only once it exists. */
function* textProblems(object: JsonObject, path: Path, maps: readonly string[]): Problems {
  const { metadata, spec, template, jobTemplate, containers, initContainers } = object;
  const at = (keys: Path, value: unknown): Problems =>
    typeof value === "number" || typeof value === "boolean"
      ? [{ path: [...path, ...keys], message: `Kubernetes takes only text here. Put it in quotes.` }]
      : [];
  const ofMetadata = isJsonObject(metadata) ? metadata : {};
  const places = [
    ...maps.map((key) => [[key], object[key]] as const),
    ...["labels", "annotations"].map((key) => [["metadata", key], ofMetadata[key]] as const),
  ];
  for (const [keys, map] of places)
    for (const [key, value] of Object.entries(isJsonObject(map) ? map : {})) yield* at([...keys, key], value);
  for (const [key, list] of Object.entries({ containers, initContainers }))
    for (const [index, container] of (Array.isArray(list) ? list : []).entries())
      for (const [place, variable] of (Array.isArray(container?.env) ? container.env : []).entries())
        yield* at([key, index, "env", place, "value"], variable?.value);
  for (const [key, inner] of Object.entries({ spec, template, jobTemplate }))
    if (isJsonObject(inner)) yield* textProblems(inner, [...path, key], []);
}
