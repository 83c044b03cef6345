/** Stand-ins for the programs that every cluster needs. */

import { dialCluster } from "../machines/api-path.ts";
import { as } from "../machines/boot.ts";
import { Waiting } from "../model/pod-state.ts";
import { awsOf, kubeOf } from "../pods/calls.ts";
import { type Process, type Program, running } from "../pods/process.ts";

/** Any of these gives a node its network. Only the first is put to the test. */
export const CNI_IMAGE = /amazon-k8s-cni(?!-init)|cilium\/cilium[:@]|calico\/node[:@]/;

/** What ipamd calls before it writes the CNI's configuration. */
const IPAMD_CALLS = ["DescribeNetworkInterfaces", "DescribeInstances", "AssignPrivateIpAddresses"];

async function dialEndpoint({ view, machine, state, cluster }: Process): Promise<void> {
  dialCluster(machine.dialer(view, state.env), cluster);
}

async function startCni(process: Process): Promise<void> {
  const knowsEndpoint = Boolean(process.state.env.CLUSTER_ENDPOINT);
  if (!knowsEndpoint && running(process, [process.machine], /kube-proxy/).length === 0) {
    throw new Waiting("ContainerCreating", "waiting for kube-proxy to route the API server's service address");
  }
  await as("ipamd: failed to check API server connectivity", async () => {
    await (knowsEndpoint ? dialEndpoint(process) : kubeOf(process));
  });
  for (const action of IPAMD_CALLS) {
    const input = { DryRun: "true", NetworkInterfaceId: "eni-primary" };
    await as("ipamd init", () => awsOf(process, { service: "ec2", action, input }));
  }
}

export const SYSTEM_PROGRAMS: readonly Program[] = [
  { image: /kube-proxy/, start: dialEndpoint },
  { image: /amazon-k8s-cni(?!-init)/, start: startCni },
  { image: /coredns/, start: async (process) => void (await as("plugin/kubernetes", () => kubeOf(process))) },
  { image: /eks-pod-identity-agent/ },
];
