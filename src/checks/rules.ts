import type { Rule } from "./rule.ts";
import { accessEntryConflict } from "./rules/access-entry-conflict.ts";
import { addonCannotSchedule } from "./rules/addon-cannot-schedule.ts";
import { addonConflict } from "./rules/addon-conflict.ts";
import { addonIncomplete } from "./rules/addon-incomplete.ts";
import { apiEndpointUnreachable } from "./rules/api-endpoint-unreachable.ts";
import { applierCannotReachApi } from "./rules/applier-cannot-reach-api.ts";
import { applyOrderRace } from "./rules/apply-order-race.ts";
import { autoModeIncomplete } from "./rules/auto-mode-incomplete.ts";
import { autoscalerTagsMissing } from "./rules/autoscaler-tags-missing.ts";
import { awsAuthMalformed } from "./rules/aws-auth-malformed.ts";
import { awsAuthOwnership } from "./rules/aws-auth-ownership.ts";
import { clusterTagOnTwoSgs } from "./rules/cluster-tag-on-two-sgs.ts";
import { cniNotBeforeNodes } from "./rules/cni-not-before-nodes.ts";
import { controlPlaneToPodBlocked } from "./rules/control-plane-to-pod-blocked.ts";
import { destroyOrphans } from "./rules/destroy-orphans.ts";
import { destroyProtected } from "./rules/destroy-protected.ts";
import { destructiveReplace } from "./rules/destructive-replace.ts";
import { drainBlocked } from "./rules/drain-blocked.ts";
import { efsUnreachable } from "./rules/efs-unreachable.ts";
import { fargateCannotRun } from "./rules/fargate-cannot-run.ts";
import { healthIssue } from "./rules/health-issue.ts";
import { imdsHopLimit } from "./rules/imds-hop-limit.ts";
import { ingressUnserved } from "./rules/ingress-unserved.ts";
import { ipExhaustion } from "./rules/ip-exhaustion.ts";
import { ipv6Incomplete } from "./rules/ipv6-incomplete.ts";
import { irsaTrustMismatch } from "./rules/irsa-trust-mismatch.ts";
import { k8sProviderWiring } from "./rules/k8s-provider-wiring.ts";
import { karpenterCannotRun } from "./rules/karpenter-cannot-run.ts";
import { kmsKeyUnusable } from "./rules/kms-key-unusable.ts";
import { launchRefused } from "./rules/launch-refused.ts";
import { noAdminAccess } from "./rules/no-admin-access.ts";
import { noEgressPath } from "./rules/no-egress-path.ts";
import { nodeBootstrapMismatch } from "./rules/node-bootstrap-mismatch.ts";
import { nodeClaimStuck } from "./rules/node-claim-stuck.ts";
import { nodeGroupRefused } from "./rules/node-group-refused.ts";
import { nodePoolBroken } from "./rules/node-pool-broken.ts";
import { nodeRoleUnmapped } from "./rules/node-role-unmapped.ts";
import { nodeToNodeBlocked } from "./rules/node-to-node-blocked.ts";
import { nodeUpdateUnsafe } from "./rules/node-update-unsafe.ts";
import { principalArnForm } from "./rules/principal-arn-form.ts";
import { proxyIncomplete } from "./rules/proxy-incomplete.ts";
import { quotaExceeded } from "./rules/quota-exceeded.ts";
import { regionMismatch } from "./rules/region-mismatch.ts";
import { remoteNetworkBroken } from "./rules/remote-network-broken.ts";
import { resourceMissing } from "./rules/resource-missing.ts";
import { roleLacksPermission } from "./rules/role-lacks-permission.ts";
import { storageClassBroken } from "./rules/storage-class-broken.ts";
import { subnetLayout } from "./rules/subnet-layout.ts";
import { subnetTagsMissing } from "./rules/subnet-tags-missing.ts";
import { versionSkew } from "./rules/version-skew.ts";
import { volumeUnmountable } from "./rules/volume-unmountable.ts";
import { vpcDns } from "./rules/vpc-dns.ts";
import { windowsIpamOff } from "./rules/windows-ipam-off.ts";
import { workloadIdentityMissing } from "./rules/workload-identity-missing.ts";
import { wrongPartition } from "./rules/wrong-partition.ts";

export const RULES: readonly Rule[] = [
  accessEntryConflict,
  addonCannotSchedule,
  addonConflict,
  addonIncomplete,
  apiEndpointUnreachable,
  applierCannotReachApi,
  applyOrderRace,
  autoModeIncomplete,
  autoscalerTagsMissing,
  awsAuthMalformed,
  awsAuthOwnership,
  clusterTagOnTwoSgs,
  cniNotBeforeNodes,
  controlPlaneToPodBlocked,
  destroyOrphans,
  destroyProtected,
  destructiveReplace,
  drainBlocked,
  efsUnreachable,
  fargateCannotRun,
  healthIssue,
  imdsHopLimit,
  ingressUnserved,
  ipExhaustion,
  ipv6Incomplete,
  irsaTrustMismatch,
  k8sProviderWiring,
  karpenterCannotRun,
  kmsKeyUnusable,
  launchRefused,
  noAdminAccess,
  noEgressPath,
  nodeBootstrapMismatch,
  nodeClaimStuck,
  nodeGroupRefused,
  nodePoolBroken,
  nodeRoleUnmapped,
  nodeToNodeBlocked,
  nodeUpdateUnsafe,
  principalArnForm,
  proxyIncomplete,
  quotaExceeded,
  regionMismatch,
  remoteNetworkBroken,
  resourceMissing,
  roleLacksPermission,
  storageClassBroken,
  subnetLayout,
  subnetTagsMissing,
  versionSkew,
  volumeUnmountable,
  vpcDns,
  windowsIpamOff,
  workloadIdentityMissing,
  wrongPartition,
];
