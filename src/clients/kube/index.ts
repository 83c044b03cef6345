export { addressOf } from "./cluster.ts";
export type { ClusterAddress } from "./connection.ts";
export { hasCode, KubeError, KubeForbidden, KubeUnauthorized, KubeUnreachable } from "./errors.ts";
export { type Collection, type Live, type ObjectRef, refOf, subjectOf } from "./kinds.ts";
export { connectKube, type Kube } from "./kube.ts";
export { isNewCluster, patienceFor } from "./new-endpoint.ts";
export { allowsNoEviction, hasEnded, injectedRole, mustMove, usesPodIdentity, workloadOf } from "./pods.ts";
