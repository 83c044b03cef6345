import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { backendsOf, hasManagedState } from "../spec/state.ts";
import type { Backend } from "../values/backend.ts";
import { variablesIn } from "../values/environment.ts";
import { isJsonObject } from "../values/json.ts";
import { managedBackend } from "./managed-state.ts";

/** How the names of the credentials of both engines' backends end. `kms_encryption_key` only names a key. */
const CREDENTIAL =
  /(^|_)(password|token|secret|credentials|conn_str|http_auth|headers|client_certificate|(access|secret|client|customer|private|(?<!kms_)encryption)_key(_pem)?)$/;

const URL_WITH_PASSWORD = /:\/\/[^\s/]*:[^\s/]*@/;

export function designBackend(spec: ClusterSpec): Backend | undefined {
  if (hasManagedState(spec)) return managedBackend(spec);
  const { region } = spec;
  const [type, given] = Object.entries(backendsOf(spec))[0] ?? [];
  if (!type || !given) return undefined;
  const all = Object.entries(type === "s3" ? { region, encrypt: true, use_lockfile: true, ...given } : given);
  const isTyped = (name: string, value: unknown): boolean => credentialsIn({ [name]: value }).length > 0;
  const withheld = all.filter(([name, value]) => isTyped(name, value) || variablesIn(value).length > 0);
  const masked = withheld.map(([name, value]) => [name, isTyped(name, value) ? "***" : value]);
  return {
    type,
    settings: Object.fromEntries(all.filter((argument) => !withheld.includes(argument))),
    ...(masked.length > 0 && { withheld: Object.fromEntries(masked) }),
  };
}

/** The secrets that are typed in a backend's arguments, at any depth. */
export function credentialsIn(value: unknown, isCredential = false): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => credentialsIn(item, isCredential));
  if (isJsonObject(value))
    return Object.entries(value).flatMap(([name, item]) => credentialsIn(item, isCredential || CREDENTIAL.test(name)));
  const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
  const isSecret = isCredential || URL_WITH_PASSWORD.test(text);
  return isSecret && text !== "" && variablesIn(text).length === 0 ? [text] : [];
}
