import { hidden } from "../../iam/hidden.ts";
import { needs } from "./calls.ts";
import type { Controller } from "./controller.ts";

const NAME = "eks-pod-identity-agent";

export const podIdentityAgent: Controller<"pod-identity-agent"> = {
  name: "pod-identity-agent",
  workload: { name: NAME, namespace: "kube-system", program: /^eks-pod-identity-agent$/, onEveryNode: true },
  addon: { name: NAME, order: "before", onEveryNode: true, proxied: { kind: "DaemonSet", name: NAME } },
  services: ["eks-auth"],
  // With the node's role.
  calls: (arn, { clusterName }) =>
    needs("eks-auth", "AssumeRoleForPodIdentity", arn("eks", "cluster/").replace(hidden(), clusterName)),
};
