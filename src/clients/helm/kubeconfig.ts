import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../values/environment.ts";
import type { AwsIdentity } from "../aws/identity.ts";
import type { ClusterAddress } from "../kube/index.ts";
import { ownCommand } from "../own-command.ts";
import { inScratchFolder } from "./helm.ts";

export interface ClusterAccess {
  readonly aws: AwsIdentity;
  readonly cluster: ClusterAddress;
}

/**
 * Gives the variables with which Helm reaches a cluster as Hawser does. It finds the proxy in the same environment.
 * It asks `hawser token` for each token, so the file holds no secret, and a long hook outlasts none.
 */
export function withKubeconfig<T>(access: ClusterAccess, work: (env: Environment) => Promise<T>): Promise<T> {
  return inScratchFolder((folder) => {
    const file = join(folder, "kubeconfig");
    writeFileSync(file, JSON.stringify(kubeconfigOf(access)), { mode: 0o600 });
    return work({ KUBECONFIG: file, KUBECACHEDIR: folder });
  });
}

export function kubeconfigOf({ aws, cluster }: ClusterAccess): object {
  const { name, endpoint, certificateAuthority } = cluster;
  const [command, ...leading] = ownCommand();
  const profile = aws.profile ? ["--profile", aws.profile] : [];
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1beta1",
    command,
    args: [...leading, "token", "--cluster", name, "--region", aws.region, ...profile],
    interactiveMode: "Never",
  };
  const bundle = aws.env.AWS_CA_BUNDLE ? readFileSync(aws.env.AWS_CA_BUNDLE, "utf8") : "";
  const authorities = btoa(`${atob(certificateAuthority)}\n${bundle.replace(/[^\n -~]/g, "")}`);
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server: endpoint, "certificate-authority-data": authorities } }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}
