/** external-secrets, whose one image is the controller, its webhook, or what makes the webhook's certificate. */

import { selfSigned } from "../control-plane/keys.ts";
import type { KubeCaller } from "../control-plane/kube-client.ts";
import { Waiting } from "../model/pod-state.ts";
import { awsOf, kubeOf } from "../pods/calls.ts";
import { credentialsOf } from "../pods/credentials.ts";
import { dataOf, mountedCertificate } from "../pods/preparation.ts";
import type { Process, Program } from "../pods/process.ts";
import { flagsOf, hasArguments, isDue } from "../pods/process.ts";
import type { Resource } from "./objects.ts";
import { injectAuthorities, isReady, listOf, pathOf, putSecret, reconcile, setFinalizer, tlsData } from "./objects.ts";

const IMAGE = /external-secrets/;
const ROOT = "/apis/external-secrets.io/v1";
const FINALIZER = "externalsecrets.external-secrets.io/externalsecret-cleanup";

type Store = Resource<{
  readonly provider: { readonly aws?: { readonly service: string } };
  readonly conditions?: ReadonlyArray<{ readonly namespaces?: readonly string[] }>;
}>;

interface Wish {
  readonly secretStoreRef?: { readonly name: string; readonly kind?: string };
  readonly target?: { readonly name?: string };
  readonly data?: ReadonlyArray<{
    readonly secretKey: string;
    readonly remoteRef: { readonly key: string; readonly property?: string };
  }>;
  readonly dataFrom?: ReadonlyArray<{ readonly extract?: { readonly key: string } }>;
}

async function textOf(process: Process, { spec }: Store, key: string): Promise<string> {
  if (spec?.provider.aws?.service === "ParameterStore") {
    const input = { Name: key, WithDecryption: true };
    return (await awsOf<{ Parameter: { Value: string } }>(process, { service: "ssm", action: "GetParameter", input }))
      .Parameter.Value;
  }
  const request = { service: "secretsmanager", action: "GetSecretValue", input: { SecretId: key } };
  return (await awsOf<{ SecretString: string }>(process, request)).SecretString;
}

function storeFor({ metadata, spec }: Resource<Wish>, stores: readonly Store[]): Store {
  const { name, kind = "SecretStore" } = spec?.secretStoreRef ?? {};
  const namespace = metadata?.namespace ?? "";
  const store = stores.find(
    (one) =>
      one.metadata?.name === name && one.metadata?.namespace === (kind === "SecretStore" ? namespace : undefined),
  );
  if (!store || !isReady(store)) throw new Error(`could not get ${kind} "${name}", or it is not ready`);
  if (store.spec?.conditions?.some(({ namespaces }) => namespaces?.includes(namespace) ?? true) === false)
    throw new Error(
      `using cluster store "${name}" is not allowed from namespace "${namespace}": denied by spec.condition`,
    );
  return store;
}

async function fetch(
  process: Process,
  kube: KubeCaller,
  wish: Resource<Wish>,
  stores: readonly Store[],
): Promise<void> {
  const { namespace, name = "", uid = "" } = wish.metadata ?? {};
  const store = storeFor(wish, stores);
  const data: Record<string, string> = {};
  for (const { extract } of wish.spec?.dataFrom ?? [])
    if (extract) Object.assign(data, JSON.parse(await textOf(process, store, extract.key)));
  for (const {
    secretKey,
    remoteRef: { key, property },
  } of wish.spec?.data ?? []) {
    const text = await textOf(process, store, key);
    const value = property ? JSON.parse(text)[property] : text;
    if (value === undefined) throw new Error(`key ${property} does not exist in secret ${key}`);
    data[secretKey] = String(value);
  }
  const ownerReferences = [
    { apiVersion: "external-secrets.io/v1", kind: "ExternalSecret", name, uid, controller: true },
  ];
  await putSecret(kube, { namespace, name: wish.spec?.target?.name ?? name, ownerReferences }, data);
}

async function work(process: Process): Promise<void> {
  if (!isDue(process.state, "look", 1000)) return;
  const kube = await kubeOf(process);
  const stores: Store[] = [];
  for (const plural of ["clustersecretstores", "secretstores"]) {
    for (const store of (await listOf(kube, ROOT, plural)) as Store[]) {
      stores.push(store);
      await reconcile(
        process,
        kube,
        pathOf(ROOT, plural, store),
        store,
        async () => store.spec?.provider.aws && credentialsOf(process),
      );
    }
  }
  for (const wish of await listOf<Wish>(kube, ROOT, "externalsecrets")) {
    const path = pathOf(ROOT, "externalsecrets", wish);
    const isWanted = !wish.metadata?.deletionTimestamp;
    await setFinalizer(kube, path, wish, FINALIZER, isWanted);
    if (isWanted) await reconcile(process, kube, path, wish, () => fetch(process, kube, wish, stores));
  }
}

async function certify(process: Process): Promise<void> {
  if (!isDue(process.state, "look", 1000)) return;
  const kube = await kubeOf(process);
  const [service, namespace, name] = ["service-name", "service-namespace", "secret-name"].map(
    (flag) => flagsOf(process, flag)[0],
  );
  if (!(await dataOf(process, "secret", { name }))["tls.crt"])
    await putSecret(
      kube,
      { namespace, name },
      tlsData(await selfSigned(process.world.programs, [`${service}.${namespace}.svc`])),
    );
  await injectAuthorities(kube, ["validating"], ({ labels }) =>
    labels?.["external-secrets.io/component"] === "webhook" ? `${namespace}/${name}` : undefined,
  );
}

async function startWebhook(process: Process): Promise<void> {
  if (!(await mountedCertificate(process))) throw new Waiting("ContainerCreating", "invalid certs. retrying...");
}

export const EXTERNAL_SECRETS: readonly Program[] = [
  { image: IMAGE, runsIn: ({ args }) => args?.[0] === "certcontroller", work: certify },
  { image: IMAGE, runsIn: ({ args }) => args?.[0] === "webhook", start: startWebhook },
  { image: IMAGE, runsIn: hasArguments, work },
];
