/** What the stand-ins for controllers do to Kubernetes objects, each with its own pod's rights. */

import type { ObjectMeta } from "kubernetes-types/meta/v1.d.ts";
import { messageOf } from "../../values/failure.ts";
import type { Table } from "../account/view.ts";
import type { Certificate } from "../control-plane/keys.ts";
import type { KubeCaller } from "../control-plane/kube-client.ts";
import { tolerate } from "../control-plane/kube-client.ts";
import type { Process } from "../pods/process.ts";
import { isDue } from "../pods/process.ts";

export interface Resource<Spec = unknown> {
  readonly metadata?: ObjectMeta;
  readonly spec?: Spec;
  readonly status?: object;
}

/** `root` is such as `/apis/cert-manager.io/v1`. */
export function pathOf(root: string, plural: string, { metadata }: Resource): string {
  return `${root}${metadata?.namespace ? `/namespaces/${metadata.namespace}` : ""}/${plural}/${metadata?.name}`;
}

export async function listOf<Spec>(kube: KubeCaller, root: string, plural: string): Promise<Resource<Spec>[]> {
  return (
    (await kube.request<{ items: Resource<Spec>[] }>("GET", `${root}/${plural}`).catch(tolerate(404)))?.items ?? []
  );
}

export async function setFinalizer(
  kube: KubeCaller,
  path: string,
  { metadata }: Resource,
  finalizer: string,
  holds: boolean,
): Promise<void> {
  const { finalizers = [], resourceVersion } = metadata ?? {};
  if (finalizers.includes(finalizer) === holds) return;
  const next = holds ? [...finalizers, finalizer] : finalizers.filter((one) => one !== finalizer);
  await kube.request("PATCH", path, { metadata: { resourceVersion, finalizers: next } }).catch(tolerate(404));
}

function readyOf({ status }: Resource): { status?: string; message?: string } | undefined {
  return (status as { conditions?: Array<{ type: string; status: string }> } | undefined)?.conditions?.find(
    ({ type }) => type === "Ready",
  );
}

export function isReady(object: Resource | undefined): boolean {
  return object !== undefined && readyOf(object)?.status === "True";
}

/** Does the work once for each version of an object, and again after a failure. Its Ready condition tells how it went. */
export async function reconcile(
  process: Process,
  kube: KubeCaller,
  path: string,
  object: Resource,
  work: () => Promise<unknown>,
): Promise<void> {
  const { uid, generation } = object.metadata ?? {};
  const version = `${uid} ${generation}`;
  if (!isDue(process.state, version)) return;
  const failure = await work().then(() => undefined, messageOf);
  if (!failure) process.state.backOff.set(version, Number.POSITIVE_INFINITY);
  const ready = {
    type: "Ready",
    status: failure ? "False" : "True",
    reason: failure ? "Failed" : "Ready",
    message: failure ?? "",
  };
  if (readyOf(object)?.status !== ready.status || (readyOf(object)?.message ?? "") !== ready.message)
    await kube.request("PATCH", `${path}/status`, { status: { conditions: [ready] } }).catch(tolerate(404));
}

export async function putSecret(
  kube: KubeCaller,
  metadata: ObjectMeta,
  stringData: Readonly<Record<string, string>>,
  type?: string,
): Promise<void> {
  const secrets = `/api/v1/namespaces/${metadata.namespace}/secrets`;
  const found = await kube.request<object>("GET", `${secrets}/${metadata.name}`).catch(tolerate(404));
  if (found) await kube.request("PUT", `${secrets}/${metadata.name}`, { ...found, stringData });
  else await kube.request("POST", secrets, { metadata, stringData, type });
}

export function tlsData({ cert, key }: Certificate): Record<string, string> {
  return { "ca.crt": cert, "tls.crt": cert, "tls.key": key };
}

interface Configuration extends Resource {
  readonly webhooks?: ReadonlyArray<{ readonly clientConfig: { readonly caBundle?: string } }>;
}

/** Gives each webhook configuration the authority of the Secret that `secretOf` names for it, as `namespace/name`. */
export async function injectAuthorities(
  kube: KubeCaller,
  kinds: readonly string[],
  secretOf: (metadata: ObjectMeta) => string | undefined,
): Promise<void> {
  const root = "/apis/admissionregistration.k8s.io/v1";
  for (const plural of kinds.map((kind) => `${kind}webhookconfigurations`)) {
    for (const configuration of (await listOf(kube, root, plural)) as Configuration[]) {
      const [namespace, name] = secretOf(configuration.metadata ?? {})?.split("/") ?? [];
      const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
      const secret = name ? await kube.request<{ data?: Table<string> }>("GET", path).catch(tolerate(404)) : undefined;
      const caBundle = secret?.data?.["ca.crt"];
      const { webhooks: old = [] } = configuration;
      if (!caBundle || old.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) continue;
      const webhooks = old.map((hook) => ({ ...hook, clientConfig: { ...hook.clientConfig, caBundle } }));
      await kube.request("PUT", pathOf(root, plural, configuration), { ...configuration, webhooks });
    }
  }
}
