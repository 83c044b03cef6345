import { writeFile } from "node:fs/promises";
import { join } from "node:path";

export interface PlaneSettings {
  readonly issuer: string;
  readonly serviceCidr: string;
  readonly ports: { readonly api: number; readonly etcd: number; readonly peer: number; readonly hooks: number };
}

function flags(values: Readonly<Record<string, string | number | boolean>>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

export function etcdFlags({ ports }: PlaneSettings): string[] {
  const [client, peer] = [`http://127.0.0.1:${ports.etcd}`, `http://127.0.0.1:${ports.peer}`];
  return flags({
    "data-dir": "etcd",
    "listen-client-urls": client,
    "advertise-client-urls": client,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
    "unsafe-no-fsync": true,
    logger: "zap",
    "log-level": "error",
  });
}

export function apiServerFlags({ ports, issuer, serviceCidr }: PlaneSettings): string[] {
  return flags({
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": ports.api,
    "etcd-servers": `http://127.0.0.1:${ports.etcd}`,
    "tls-cert-file": "server.crt",
    "tls-private-key-file": "server.key",
    "token-auth-file": "users.csv",
    "authentication-token-webhook-config-file": "authenticate.json",
    "authentication-token-webhook-version": "v1",
    "authentication-token-webhook-cache-ttl": "0s",
    "authorization-mode": "Node,RBAC,Webhook",
    "authorization-webhook-config-file": "authorize.json",
    "authorization-webhook-version": "v1",
    "authorization-webhook-cache-authorized-ttl": "1ms",
    "authorization-webhook-cache-unauthorized-ttl": "1ms",
    "enable-admission-plugins": "NodeRestriction",
    "allow-privileged": true,
    "service-account-issuer": issuer,
    "api-audiences": "https://kubernetes.default.svc",
    "service-account-key-file": "tokens.key",
    "service-account-signing-key-file": "tokens.key",
    "service-cluster-ip-range": serviceCidr,
    "endpoint-reconciler-type": "none",
    "egress-selector-config-file": "egress.json",
    "kubelet-preferred-address-types": "InternalIP",
    "enable-priority-and-fairness": false,
    profiling: false,
  });
}

const CLIENT_FLAGS = {
  kubeconfig: "admin.json",
  "leader-elect": false,
  "secure-port": 0,
  "kube-api-qps": 200,
  "kube-api-burst": 400,
};

export const SCHEDULER_FLAGS = flags(CLIENT_FLAGS);

export const CONTROLLER_FLAGS = flags({
  ...CLIENT_FLAGS,
  "root-ca-file": "ca.crt",
  "service-account-private-key-file": "tokens.key",
  "flex-volume-plugin-dir": "plugins",
  // The daemon itself marks a node whose kubelet is cut off, so that a busy machine cannot make nodes flap.
  "node-monitor-grace-period": "8760h",
  "attach-detach-reconcile-sync-period": "10m",
  // The sandbox attaches no volumes, and this controller polls ten times a second.
  controllers: "*,-persistentvolume-attach-detach-controller",
});

export async function writeConfigs(folder: string, { ports }: PlaneSettings, adminToken: string): Promise<void> {
  const kubeconfig = (server: string): object => ({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "only", cluster: { server, "certificate-authority": "ca.crt" } }],
    users: [{ name: "only", user: { token: adminToken } }],
    contexts: [{ name: "only", context: { cluster: "only", user: "only" } }],
    "current-context": "only",
  });
  const hooks = `https://127.0.0.1:${ports.hooks}`;
  const tlsConfig = { caBundle: "ca.crt", clientCert: "server.crt", clientKey: "server.key" };
  // Addresses of nodes, pods and services are made up. They go to the daemon, and never to the machine's network.
  const connection = { proxyProtocol: "HTTPConnect", transport: { tcp: { url: hooks, tlsConfig } } };
  const files = {
    "admin.json": kubeconfig(`https://127.0.0.1:${ports.api}`),
    "authenticate.json": kubeconfig(`${hooks}/authenticate`),
    "authorize.json": kubeconfig(`${hooks}/authorize`),
    "egress.json": {
      apiVersion: "apiserver.k8s.io/v1beta1",
      kind: "EgressSelectorConfiguration",
      egressSelections: [{ name: "cluster", connection }],
    },
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), JSON.stringify(content));
}
