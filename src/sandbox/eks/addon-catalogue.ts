import type { AddonInfo } from "@aws-sdk/client-eks";
import type { CatalogueEntry, Workload } from "../model/addon.ts";
import { type EksRequest, page } from "./request.ts";
import { KUBERNETES_VERSIONS, minorOf } from "./versions.ts";

function onEveryNode(name: string, image = name, more: Partial<Workload> = {}): Workload {
  return { kind: "DaemonSet", name, image, hostNetwork: true, ...more };
}

function deployment(name: string, image = name, more: Partial<Workload> = {}): Workload {
  return { kind: "Deployment", name, image, ...more };
}

function csi(short: string): CatalogueEntry {
  const [image, container] = [`aws-${short}-csi-driver`, `${short}-plugin`];
  const part = (section: string): Partial<Workload> => ({
    ...{ container, section, serviceAccount: `${short}-csi-${section}-sa` },
    labels: { app: `${short}-csi-${section}`, "app.kubernetes.io/name": image },
  });
  return {
    major: 2,
    callsAwsAs: `${short}-csi-controller-sa`,
    csiDriver: `${short}.csi.aws.com`,
    workloads: [
      deployment(`${short}-csi-controller`, image, part("controller")),
      onEveryNode(`${short}-csi-node`, image, part("node")),
    ],
  };
}

export const CATALOGUE: Readonly<Record<string, CatalogueEntry>> = {
  "vpc-cni": { major: 1, callsAwsAs: "aws-node", workloads: [onEveryNode("aws-node", "amazon-k8s-cni")] },
  "kube-proxy": { major: 1, workloads: [onEveryNode("kube-proxy")] },
  coredns: { major: 1, workloads: [deployment("coredns", "coredns", { labels: { "k8s-app": "kube-dns" } })] },
  "eks-pod-identity-agent": { major: 1, workloads: [onEveryNode("eks-pod-identity-agent")] },
  "aws-ebs-csi-driver": csi("ebs"),
  "aws-efs-csi-driver": { ...csi("efs"), alsoAnnotated: "efs-csi-node-sa" },
  "aws-mountpoint-s3-csi-driver": {
    major: 2,
    callsAwsAs: "s3-csi-driver-sa",
    workloads: [
      onEveryNode("s3-csi-node", "aws-s3-csi-driver", { serviceAccount: "s3-csi-driver-sa", section: "node" }),
    ],
  },
  "amazon-cloudwatch-observability": {
    major: 4,
    namespace: "amazon-cloudwatch",
    callsAwsAs: "cloudwatch-agent",
    workloads: [
      deployment("amazon-cloudwatch-observability-controller-manager", "cloudwatch-agent-operator"),
      onEveryNode("cloudwatch-agent"),
    ],
  },
  "aws-guardduty-agent": { major: 1, namespace: "amazon-guardduty", workloads: [onEveryNode("aws-guardduty-agent")] },
  "eks-node-monitoring-agent": { major: 1, workloads: [onEveryNode("eks-node-monitoring-agent")] },
  "metrics-server": { major: 0, workloads: [deployment("metrics-server")] },
  "snapshot-controller": { major: 8, workloads: [deployment("snapshot-controller")] },
  "kube-state-metrics": { major: 2, namespace: "kube-state-metrics", workloads: [deployment("kube-state-metrics")] },
  "cert-manager": {
    major: 1,
    namespace: "cert-manager",
    workloads: [deployment("cert-manager")],
  },
  adot: {
    major: 0,
    namespace: "opentelemetry-operator-system",
    needs: "cert-manager",
    workloads: [deployment("opentelemetry-operator")],
  },
  "external-dns": {
    major: 0,
    namespace: "external-dns",
    callsAwsAs: "external-dns",
    workloads: [deployment("external-dns")],
  },
};

/** Made up, and newest first. A minor is offered a new build, its default, and the default of the minor before. */
export function versionsOf(name: string, kubernetes: string): [latest: string, byDefault: string, older: string] {
  const line = minorOf(kubernetes) - (name === "kube-proxy" ? 0 : 15);
  const version = (minor: number, patch: number): string => `v${CATALOGUE[name]?.major}.${minor}.${patch}-eksbuild.1`;
  return [version(line, 1), version(line, 0), version(line - 1, 0)];
}

export function describeAddonVersions({
  input,
}: EksRequest<{ addonName?: string; kubernetesVersion?: string }>): object {
  const minors = KUBERNETES_VERSIONS.filter((version) => (input.kubernetesVersion ?? version) === version);
  const names = Object.keys(CATALOGUE).filter((name) => (input.addonName ?? name) === name && minors.length > 0);
  return page(
    "addons",
    names.map((name) => infoOf(name, minors)),
    input,
  );
}

function infoOf(addonName: string, minors: readonly string[]): AddonInfo {
  const versions = new Set(minors.flatMap((minor) => versionsOf(addonName, minor)));
  const addonVersions = [...versions].map((addonVersion) => ({
    addonVersion,
    architecture: ["amd64", "arm64"],
    requiresIamPermissions: CATALOGUE[addonName]?.callsAwsAs !== undefined,
    compatibilities: minors
      .filter((minor) => versionsOf(addonName, minor).includes(addonVersion))
      .map((minor) => ({
        clusterVersion: minor,
        platformVersions: ["*"],
        defaultVersion: versionsOf(addonName, minor)[1] === addonVersion,
      })),
  }));
  return { addonName, owner: "aws", publisher: "eks", addonVersions };
}
