import { isMalformed } from "../clients/kube/connection.ts";
import type { Kube, Live } from "../clients/kube/index.ts";
import { hasCode, KubeError } from "../clients/kube/index.ts";
import type { FieldChange } from "../reconcile/change.ts";
import { changedFields, unmetFields } from "../reconcile/change.ts";
import { onlyImmutable } from "../reconcile/objects.ts";
import { isJsonObject, mergeObjects } from "../values/json.ts";
import type { KubeObject } from "../values/wanted-state.ts";

export interface Conflict {
  readonly field: string;
  readonly manager: string;
}

/** What applying an object would do. */
export interface Trial {
  readonly fields: readonly FieldChange[];
  /** Those of them that another manager has set. */
  readonly conflicts: readonly Conflict[];
  /** The fields that can change only with a new object. */
  readonly immutable?: string;
  /** Why the cluster would refuse it. */
  readonly fault?: string;
}

/**
 * Asks the server for a dry run, which knows defaults and which fields an apply would remove. Where it will not say, as
 * to a caller who may only read or while a webhook is down, the object is compared with what was asked for.
 */
export async function tryApply(
  kube: Kube,
  live: Live | undefined,
  object: KubeObject,
  manager: string,
): Promise<Trial> {
  const dryRun = (force: boolean): Promise<Live> => kube.apply(object, { manager, force, dryRun: true, once: true });
  let conflicts: Conflict[] = [];
  try {
    const next = await dryRun(false).catch((error: unknown) => {
      if (!hasCode(error, 409)) throw error;
      conflicts = conflictsIn(error);
      return dryRun(true);
    });
    return { fields: live ? changedFields(live, next, { empties: true }) : [], conflicts };
  } catch (error) {
    if (!(error instanceof KubeError) || error.code === 401) throw error;
    const trial = { fields: live ? lacking(live, object) : [], conflicts };
    if (error.code === 422 && onlyImmutable(error))
      return { ...trial, immutable: [...new Set(error.status.details?.causes?.map(({ field }) => field))].join(", ") };
    // A webhook's denial may hang on what comes earlier in the same apply.
    const isInvalid = (error.code === 422 || isMalformed(error.status)) && !error.message.includes("admission webhook");
    return isInvalid ? { ...trial, fault: faultOf(object, error) } : trial;
  }
}

/** The fields of the object that the live one does not have. The server keeps a Secret's `stringData` as `data`. */
export function lacking(live: Live, object: KubeObject): FieldChange[] {
  const { stringData, ...rest } = object;
  const texts = Object.entries(isJsonObject(stringData) ? stringData : {});
  const data = Object.fromEntries(texts.map(([key, text]) => [key, Buffer.from(String(text)).toString("base64")]));
  return unmetFields(live, mergeObjects(rest, { data }));
}

function conflictsIn({ status }: KubeError): Conflict[] {
  return (status.details?.causes ?? []).map(({ field = "", message = "" }) => ({
    field: field.replace(/^\./, ""),
    manager: /"([^"]*)"/.exec(message)?.[1] ?? "another",
  }));
}

/** A person's edit is drift, which an apply undoes. Any other manager would only put its value back. */
export function isByHand({ manager }: Conflict): boolean {
  return /^kubectl($|-)/.test(manager);
}

/** The server may quote a value. */
export function faultOf({ kind }: KubeObject, { status }: KubeError): string {
  const fields = status.details?.causes?.map(({ field }) => field).join(", ") || "a field";
  return kind === "Secret" ? `${fields} is not valid` : (status.message ?? "").replace(/\.$/, "");
}
