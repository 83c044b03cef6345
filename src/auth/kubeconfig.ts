import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { Document, isMap, isSeq, parseDocument } from "yaml";
import type { ClusterAddress } from "../clients/kube/index.ts";
import type { Environment } from "../values/environment.ts";
import { HawserError, messageOf } from "../values/failure.ts";

export interface KubeconfigOptions {
  readonly cluster: ClusterAddress & { readonly arn: string };
  readonly region: string;
  readonly profile?: string;
  /** How to start Hawser, such as `["hawser"]`. The `token` command and its flags are added. */
  readonly command: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}

interface Entry {
  readonly name: string;
  readonly [part: string]: unknown;
}

export interface Kubeconfig {
  readonly apiVersion: "v1";
  readonly kind: "Config";
  readonly clusters: readonly Entry[];
  readonly users: readonly Entry[];
  readonly contexts: readonly Entry[];
  readonly "current-context": string;
}

/** kubectl reads YAML 1.1, where a bare `no` or `0123` is not text. */
const YAML_OPTIONS = { compat: "yaml-1.1" } as const;
const STYLE = { indentSeq: false, lineWidth: 0 };

/** Entries are named by the cluster's ARN, as the AWS CLI names them, so the two tools update the same context. */
export function kubeconfigFor({ cluster, region, profile, command, env = {} }: KubeconfigOptions): Kubeconfig {
  const name = cluster.arn;
  const [program, ...leading] = command;
  const variables = Object.entries(env).map(([key, value]) => ({ name: key, value }));
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command: program,
    args: [
      ...leading,
      "token",
      "--cluster",
      cluster.name,
      "--region",
      region,
      ...(profile ? ["--profile", profile] : []),
    ],
    ...(variables.length > 0 && { env: variables }),
  };
  const server = { server: cluster.endpoint, "certificate-authority-data": cluster.certificateAuthority };
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: server }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}

export function kubeconfigText(config: Kubeconfig): string {
  return new Document(config, YAML_OPTIONS).toString(STYLE);
}

/** The file that kubectl would write: of those in KUBECONFIG the first that exists, or else the last. */
export function defaultKubeconfigPath(env: Environment): string {
  const paths = (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return paths.find((path) => existsSync(path)) ?? paths.at(-1) ?? join(homedir(), ".kube", "config");
}

/** Adds or updates the config's entries and makes its context current. All else in the file stays, comments too. */
export async function mergeKubeconfig(path: string, config: Kubeconfig): Promise<void> {
  const text = merged(path, existsSync(path) ? await readFile(path, "utf8") : "", config);
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, text, { mode: 0o600 });
  } catch (error) {
    throw new HawserError("operation", `Cannot write ${path} (${messageOf(error)}). Set KUBECONFIG to another file.`);
  }
}

function merged(path: string, text: string, config: Kubeconfig): string {
  const document: Document = parseDocument(text, YAML_OPTIONS);
  const [error] = document.errors;
  document.contents ??= document.createNode({});
  if (error || !isMap(document.contents)) {
    // The parser's own message quotes the line, which may hold a token.
    const place = error?.linePos ? `${path}:${error.linePos[0].line}` : path;
    throw new HawserError(
      "input",
      `${place}: this is not a valid kubeconfig. Mend it, or set KUBECONFIG to another file.`,
    );
  }
  for (const key of ["apiVersion", "kind"] as const) if (!document.has(key)) document.set(key, config[key]);
  for (const section of ["clusters", "users", "contexts"] as const) {
    for (const entry of config[section]) putEntry(document, section, entry);
  }
  document.set("current-context", config["current-context"]);
  return document.toString(STYLE);
}

function putEntry(document: Document, section: "clusters" | "users" | "contexts", entry: Entry): void {
  const found = document.get(section);
  const list = isSeq(found) && found.items.length > 0 ? found : document.createNode([]);
  document.set(section, list);
  const part = section.slice(0, -1);
  const old = list.items.find((item) => isMap(item) && item.get("name") === entry.name);
  const fields = isMap(old) ? old.get(part) : undefined;
  if (isMap(fields) && section !== "users") {
    // A context keeps its namespace and a cluster its proxy-url, but not what would clash with the new certificate.
    for (const key of ["certificate-authority", "insecure-skip-tls-verify"]) fields.delete(key);
    for (const [key, value] of Object.entries(entry[part] ?? {})) fields.set(key, value);
  } else if (isMap(old)) old.set(part, document.createNode(entry[part]));
  else list.add(document.createNode(entry));
}
