import type { Kube } from "../../clients/kube/index.ts";
import { KubeError } from "../../clients/kube/index.ts";
import { collectionPath } from "../../clients/kube/kinds.ts";
import { waitFor } from "../../clients/wait.ts";
import { HawserError, messageOf } from "../../values/failure.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { inParallel } from "../in-parallel.ts";

/** A Ready pod is behind its Service, and its certificate in the configuration, some seconds later. */
const MINUTES_TO_ANSWER = 0.75;

const UNANSWERED = /failed calling webhook \\?"([^"\\]+)\\?": (?:failed to call webhook: )?([^\n]*)/;

interface Webhook {
  readonly failurePolicy?: string;
  readonly rules?: ReadonlyArray<Partial<Record<"operations" | "apiGroups" | "apiVersions" | "resources", string[]>>>;
}

export function isUnanswered(error: unknown): boolean {
  return error instanceof HawserError && UNANSWERED.test(error.message);
}

/** Repeats a write while a webhook that it must pass does not answer, and then names that webhook. */
export async function throughWebhooks(write: () => Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  let last = "";
  const passes = (): Promise<boolean> =>
    write().then(
      () => true,
      (error: unknown) => {
        last = messageOf(error);
        return !isUnanswered(error) && Promise.reject(error);
      },
    );
  if (await waitFor(passes, MINUTES_TO_ANSWER, signal)) return;
  const [, name, said = ""] = UNANSWERED.exec(last) ?? [];
  throw new HawserError(
    "operation",
    `The webhook ${name} does not answer: ${said.replace(/\.$/, "")}. Its pods must be Ready, and their nodes must admit ` +
      "the control plane on its port. If what served it is gone, delete its webhook configuration.",
  );
}

/**
 * Returns once the webhooks among these objects answer, so that what comes next is not refused by them. It asks by dry
 * runs of empty objects: a denial is an answer too.
 */
export async function awaitWebhooks(
  kube: Kube,
  objects: readonly KubeObject[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const rules = objects
    .filter(({ kind }) => kind.endsWith("WebhookConfiguration"))
    .flatMap(({ webhooks }) => (webhooks ?? []) as Webhook[])
    .filter(({ failurePolicy }) => failurePolicy !== "Ignore")
    .flatMap(({ rules }) => rules ?? [])
    .filter(({ operations }) => operations?.some((one) => one === "CREATE" || one === "*"));
  const covered = new Map(
    rules.map(({ apiGroups: [group] = [], apiVersions: [version] = [], resources: [plural = ""] = [] }) => {
      const apiVersion = group ? `${group}/${version}` : `${version}`;
      return [`${apiVersion} ${plural}`, { apiVersion, plural }] as const;
    }),
  );
  await inParallel([...covered.values()], ({ apiVersion, plural }) =>
    throughWebhooks(() => probe(kube, apiVersion, plural), signal),
  );
}

async function probe(kube: Kube, apiVersion: string, plural: string): Promise<void> {
  const served = /[*]|undefined/.test(apiVersion) ? undefined : await kube.discovery.servedAs(apiVersion, plural);
  if (!served) return;
  const path = collectionPath({ ...served, ...(served.namespaced && { namespace: "default" }) });
  const body = { apiVersion, kind: served.kind, metadata: { name: "hawser-probe" } };
  await kube.request({ method: "POST", path, query: { dryRun: "All" }, body, once: true }).catch((error: unknown) => {
    if (!(error instanceof KubeError) || isUnanswered(error)) throw error;
  });
}
