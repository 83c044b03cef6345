/** cert-manager's three programs. A certificate is self-signed, once the pod has shown that it could meet the challenge. */

import type { Ingress } from "kubernetes-types/networking/v1.d.ts";
import { dial } from "../account/network.ts";
import type { Certificate } from "../control-plane/keys.ts";
import { selfSigned } from "../control-plane/keys.ts";
import type { KubeCaller } from "../control-plane/kube-client.ts";
import { awsOf, kubeOf } from "../pods/calls.ts";
import { dataOf } from "../pods/preparation.ts";
import type { Process, Program } from "../pods/process.ts";
import { flagsOf, hasArguments, isDue } from "../pods/process.ts";
import type { Resource } from "./objects.ts";
import { injectAuthorities, isReady, listOf, pathOf, putSecret, reconcile, tlsData } from "./objects.ts";
import { changeRecords, isWithin, textRecord, zonesOf } from "./route53.ts";

const ROOT = "/apis/cert-manager.io/v1";

interface Solver {
  readonly selector?: { readonly dnsZones?: readonly string[] };
  readonly dns01?: { readonly route53?: object };
}

type Issuer = Resource<{ readonly acme?: { readonly server: string; readonly solvers?: readonly Solver[] } }>;

interface Wish {
  readonly secretName: string;
  readonly dnsNames?: readonly string[];
  readonly issuerRef: { readonly name: string; readonly kind?: string };
}

function dialServer({ machine, view, state }: Process, { spec }: Issuer): void {
  if (spec?.acme) dial(machine.dialer(view, state.env), new URL(spec.acme.server).hostname);
}

async function meetChallenge(process: Process, solvers: readonly Solver[], name: string): Promise<void> {
  const solver = solvers.find(({ selector }) => selector?.dnsZones?.some((zone) => isWithin(name, zone)) ?? true);
  if (!solver) throw new Error(`no configured challenge solvers can be used for ${name}`);
  if (!solver.dns01?.route53) return;
  const zone = (await zonesOf(process, "ListHostedZonesByName")).find((one) => isWithin(name, one.name));
  if (!zone) throw new Error(`failed to determine Route 53 hosted zone ID for ${name}`);
  const record = textRecord(`_acme-challenge.${name.replace("*.", "")}.`, "token");
  await changeRecords(process, zone, "UPSERT", [record]);
  await awsOf(process, { service: "route53", action: "GetChange", input: { Id: "C1" } });
  await changeRecords(process, zone, "DELETE", [record]);
}

async function issue(
  process: Process,
  kube: KubeCaller,
  { metadata, spec }: Resource<Wish>,
  issuers: readonly Issuer[],
): Promise<void> {
  const { secretName, dnsNames = ["localhost"], issuerRef: { name, kind = "Issuer" } = { name: "" } } = spec ?? {};
  const namespace = metadata?.namespace;
  const issuer = issuers.find(
    (one) => one.metadata?.name === name && one.metadata.namespace === (kind === "Issuer" ? namespace : undefined),
  );
  if (!issuer || !isReady(issuer)) throw new Error(`Referenced ${kind} "${name}" does not exist, or is not ready`);
  for (const dnsName of issuer.spec?.acme ? dnsNames : [])
    await meetChallenge(process, issuer.spec?.acme?.solvers ?? [], dnsName);
  const data = tlsData(await selfSigned(process.world.programs, dnsNames));
  await putSecret(kube, { namespace, name: secretName }, data, "kubernetes.io/tls");
}

/** The Certificates that an Ingress asks for by an annotation. */
function wishesOf(process: Process, { metadata = {}, spec }: Ingress): Resource<Wish>[] {
  const { annotations = {}, namespace, name, uid = "", deletionTimestamp } = metadata;
  const [byDefault] = annotations["kubernetes.io/tls-acme"] === "true" ? flagsOf(process, "default-issuer-name") : [];
  const issuerRef = [
    { name: annotations["cert-manager.io/cluster-issuer"] ?? "", kind: "ClusterIssuer" },
    { name: annotations["cert-manager.io/issuer"] ?? "", kind: "Issuer" },
    { name: byDefault ?? "", kind: flagsOf(process, "default-issuer-kind")[0] },
  ].find((one) => one.name);
  const ownerReferences = [
    { apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: name ?? "", uid, controller: true },
  ];
  return (spec?.tls ?? []).flatMap(({ secretName, hosts: dnsNames }) =>
    issuerRef && secretName && !deletionTimestamp
      ? { metadata: { namespace, name: secretName, ownerReferences }, spec: { secretName, dnsNames, issuerRef } }
      : [],
  );
}

async function work(process: Process): Promise<void> {
  if (!isDue(process.state, "look", 1000)) return;
  const kube = await kubeOf(process);
  const issuers: Issuer[] = [];
  for (const plural of ["clusterissuers", "issuers"]) {
    for (const issuer of (await listOf(kube, ROOT, plural)) as Issuer[]) {
      issuers.push(issuer);
      await reconcile(process, kube, pathOf(ROOT, plural, issuer), issuer, async () => dialServer(process, issuer));
    }
  }
  const certificates = await listOf<Wish>(kube, ROOT, "certificates");
  for (const one of certificates)
    await reconcile(process, kube, pathOf(ROOT, "certificates", one), one, () => issue(process, kube, one, issuers));
  const paths = certificates.map((one) => pathOf(ROOT, "certificates", one));
  for (const wish of process.cluster.plane.ingresses.all().flatMap((ingress) => wishesOf(process, ingress))) {
    const path = pathOf(ROOT, "certificates", wish);
    if (!paths.includes(path))
      await kube.request("POST", path.replace(/\/[^/]+$/, ""), {
        apiVersion: "cert-manager.io/v1",
        kind: "Certificate",
        ...wish,
      });
  }
}

/** The webhook makes its own authority, and keeps that in a Secret. */
async function servingCertificate(process: Process): Promise<Certificate> {
  const name = flagsOf(process, "dynamic-serving-ca-secret-name")[0];
  const { "tls.crt": cert, "tls.key": key } = await dataOf(process, "secret", { name, optional: true });
  if (cert && key) return { cert, key };
  const made = await selfSigned(process.world.programs, flagsOf(process, "dynamic-serving-dns-names"));
  await putSecret(await kubeOf(process), { namespace: process.pod.metadata?.namespace, name }, tlsData(made));
  return made;
}

async function inject(process: Process): Promise<void> {
  if (!isDue(process.state, "look", 1000)) return;
  await injectAuthorities(
    await kubeOf(process),
    ["mutating", "validating"],
    ({ annotations }) => annotations?.["cert-manager.io/inject-ca-from-secret"],
  );
}

export const CERT_MANAGER: readonly Program[] = [
  { image: /cert-manager-controller/, runsIn: hasArguments, work },
  { image: /cert-manager-cainjector/, runsIn: hasArguments, work: inject },
  {
    image: /cert-manager-webhook/,
    runsIn: hasArguments,
    start: async (process) => void (await servingCertificate(process)),
    certificate: servingCertificate,
  },
];
