import { injectedRole, type Kube, subjectOf, workloadOf } from "../../../clients/kube/index.ts";
import type { WantedIdentity } from "../../../values/wanted-state.ts";
import { log } from "../lambda.ts";

const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

/**
 * A pod keeps the role that it was created with, and a renamed construct gets a new role and deletes the old. So each
 * workload whose pods have another role is rolled, by its own strategy.
 */
export async function restartWithNewRoles(kube: Kube, identities: readonly WantedIdentity[]): Promise<void> {
  for (const { namespace, name, roleArn } of identities.filter(({ via }) => via === "irsa")) {
    const pods = await kube.list({ kind: "Pod", namespace, fieldSelector: `spec.serviceAccountName=${name}` });
    const outdated = pods.filter((pod) => (injectedRole(pod) ?? roleArn) !== roleArn).map(workloadOf);
    for (const [subject, workload] of new Map(outdated.map((one) => [subjectOf(one), one]))) {
      if (!/^(Deployment|StatefulSet|DaemonSet)$/.test(workload.kind)) continue;
      const annotations = { [RESTARTED_AT]: new Date().toISOString() };
      await kube.patch(workload, { spec: { template: { metadata: { annotations } } } });
      log(`rolled ${subject}, whose pods had another role`);
    }
  }
}
