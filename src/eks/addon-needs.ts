import type { AddonNeeds } from "./addon-traits.ts";
import { CLOUDWATCH, traitsOf } from "./addons.ts";
import { CONTROLLERS } from "./controllers/index.ts";

const SAGEMAKER = "call SageMaker";

const NEEDS: ReadonlyMap<string, AddonNeeds> = new Map<string, AddonNeeds>([
  [
    CLOUDWATCH,
    {
      to: "send metrics, logs and traces",
      policies: ["CloudWatchAgentServerPolicy", "AWSXrayWriteOnlyAccess"],
      byDefault: true,
    },
  ],
  ...CONTROLLERS.flatMap(({ addon }) => (addon?.needs ? [[addon.name, addon.needs] as const] : [])),
  ["aws-mountpoint-s3-csi-driver", { to: "mount buckets for pods that bring no role" }],
  ["aws-fsx-csi-driver", { to: "create file systems", policies: ["AmazonFSxFullAccess"] }],
  [
    "aws-network-flow-monitoring-agent",
    { to: "publish its reports", policies: ["CloudWatchNetworkFlowMonitorAgentPublishPolicy"] },
  ],
  ["aws-privateca-connector-for-kubernetes", { to: "have AWS Private CA issue certificates" }],
  ["adot", { to: "let its collectors export to AWS", namespace: "opentelemetry-operator-system" }],
  ["amazon-sagemaker-hyperpod-inference", { to: SAGEMAKER, namespace: "hyperpod-inference-system" }],
  ["amazon-sagemaker-hyperpod-observability", { to: "export its metrics", namespace: "hyperpod-observability" }],
  ["amazon-sagemaker-hyperpod-training-operator", { to: SAGEMAKER, namespace: "aws-hyperpod" }],
  ["amazon-sagemaker-spaces", { to: SAGEMAKER, namespace: "jupyter-k8s-system" }],
]);

export function needsOfAddon(addon: string): AddonNeeds | undefined {
  return NEEDS.get(addon);
}

/** Names of AWS's policies. */
export function defaultPoliciesOf(addon: string): readonly string[] {
  const { byDefault, policies = [] } = NEEDS.get(addon) ?? {};
  return byDefault ? policies : [];
}

export function namespaceOfAddon(addon: string): string {
  return traitsOf(addon).serviceAccount?.split("/")[0] ?? NEEDS.get(addon)?.namespace ?? "kube-system";
}
