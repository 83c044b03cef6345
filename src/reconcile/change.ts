import { type ObjectRef, subjectOf } from "../clients/kube/index.ts";

export interface Change {
  readonly action: "create" | "update" | "replace" | "delete";
  readonly object: ObjectRef;
  /** Such as `ServiceAccount shop/checkout`. */
  readonly subject: string;
  /** Lines for a person to read. They hold no secret. */
  readonly details: readonly string[];
}

export function changeOf(action: Change["action"], object: ObjectRef, details: readonly string[] = []): Change {
  return { action, object, subject: subjectOf(object), details };
}

type Fields = Map<string, string>;

/** What the server writes by itself, and what only names the object. */
const UNSHOWN = /^(status|metadata\.(managedFields|resourceVersion|generation|uid|creationTimestamp))\b/;
const SECRET = /^(data|binaryData|stringData)\./;

/** A line for each field that differs between two whole objects. */
export function differences(before: object, after: object): string[] {
  const [old, next] = [fieldsOf(before), fieldsOf(after)];
  return describe([...new Set([...old.keys(), ...next.keys()])], old, next);
}

/** A line for each field of `wanted` that `live` does not have. Blind to fields that are no longer wanted. */
export function unmet(live: object, wanted: object): string[] {
  const next = fieldsOf(wanted);
  return describe([...next.keys()], fieldsOf(live), next);
}

function describe(paths: readonly string[], old: Fields, next: Fields): string[] {
  return paths
    .filter((path) => !UNSHOWN.test(path) && old.get(path) !== next.get(path))
    .map((path) => {
      const [from, to] = [old.get(path), next.get(path)];
      // A ConfigMap may hold a proxy's password.
      if (SECRET.test(path))
        return `${path}: ${from === undefined ? "added" : to === undefined ? "removed" : "changed"}`;
      return transition(path, from, to);
    });
}

export function transition(field: string, from: string | undefined, to: string | undefined): string {
  const shown = (value: string | undefined): string => value?.replace(/:\/\/.*@/s, "://***@") ?? "(none)";
  return `${field}: ${shown(from)} -> ${shown(to)}`;
}

function fieldsOf(value: unknown, path = "", fields: Fields = new Map()): Fields {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) fieldsOf(item, `${path}[${index}]`, fields);
  } else if (typeof value === "object" && value !== null) {
    for (const [key, item] of Object.entries(value)) fieldsOf(item, path ? `${path}.${key}` : key, fields);
  } else if (value !== undefined && value !== null) {
    fields.set(path, String(value));
  }
  return fields;
}
