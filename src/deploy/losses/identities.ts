import { injectedRole, refOf, subjectOf, usesPodIdentity } from "../../clients/kube/index.ts";
import { runsOnlyAutoMode } from "../../design/compute/compute.ts";
import { POD_IDENTITY_AGENT } from "../../eks/addons.ts";
import { addonAddress, identityLabel, identityOfLabel, OIDC_PROVIDER } from "../../render/addresses.ts";
import { alters, destroyed, type Proposal } from "./proposal.ts";
import type { Threat } from "./threat.ts";
import { accountOf, nameOfPod, type Pod, usersPods, type Workloads } from "./workloads.ts";

const MOVE_FIRST =
  "Put it back as it was. To move these pods, give them another ServiceAccount with its own identity first";

export function identityThreats(proposal: Proposal): Threat[] {
  return [...deletedAccounts(proposal), ...deletedRoles(proposal), ...changedWays(proposal), ...deletedWays(proposal)];
}

/** A CronJob has no pod between its runs, and needs its identity all the same. */
function usersOf(proposal: Proposal, workloads: Workloads, account: string): string[] {
  const jobs = workloads.cronJobs.filter(
    ({ metadata, spec }) =>
      `${metadata.namespace}/${spec?.jobTemplate.spec?.template.spec?.serviceAccountName ?? "default"}` === account,
  );
  return [
    ...podsWhere(proposal, workloads, (pod) => accountOf(pod) === account),
    ...jobs.map((job) => subjectOf(refOf(job))),
  ];
}

function podsWhere(proposal: Proposal, workloads: Workloads, test: (pod: Pod) => boolean): string[] {
  return usersPods(proposal, workloads).filter(test).map(nameOfPod);
}

/** A ServiceAccount that leaves the wanted objects is deleted or, if it is someone else's, loses its annotation. */
function deletedAccounts(proposal: Proposal): Threat[] {
  const wanted = new Set(proposal.design.kubernetes.objects.map((object) => subjectOf(refOf(object))));
  return proposal.kubernetes
    .filter(({ object, subject, install }) => object.kind === "ServiceAccount" && !install && !wanted.has(subject))
    .map(({ action, subject, object: { namespace, name } }) => ({
      path: ["identities", `${namespace}/${name}`],
      action: action === "delete" ? `delete the ${subject}` : `take the role from the ${subject}`,
      harm: action === "delete" ? "could not start again" : "would start again with no role",
      wayForward: MOVE_FIRST,
      dependents: (workloads) => usersOf(proposal, workloads, `${namespace}/${name}`),
    }));
}

function deletedRoles(proposal: Proposal): Threat[] {
  return destroyed(proposal, "aws_iam_role", "aws_eks_pod_identity_association").flatMap(({ type, label, action }) => {
    const account = identityOfLabel(label);
    if (!account) return [];
    return {
      path: ["identities", account],
      action: `${action} the ${type === "aws_iam_role" ? "role" : "Pod Identity association"} of ${account}`,
      harm: "would lose the credentials that they run with",
      wayForward: MOVE_FIRST,
      isKnockOn: true,
      dependents: (workloads) => usersOf(proposal, workloads, account),
    };
  });
}

/** A pod keeps the way by which it got its role until it is made anew, and the role would no longer trust that way. */
function changedWays(proposal: Proposal): Threat[] {
  return proposal.design.identities
    .filter(
      (one) => one.via === "pod-identity" && alters(proposal, `aws_iam_role.${identityLabel(one)}`, /^assume_role/),
    )
    .map(({ namespace, name }) => `${namespace}/${name}`)
    .map((account) => ({
      path: ["identities", account],
      action: `stop the role of ${account} from trusting IRSA`,
      harm: "would lose the credentials that they run with",
      wayForward: MOVE_FIRST,
      dependents: (workloads) =>
        podsWhere(proposal, workloads, (pod) => accountOf(pod) === account && injectedRole(pod) !== undefined),
    }));
}

/** Roles that the spec does not list may have come to rely on what it made for its own. */
function deletedWays(proposal: Proposal): Threat[] {
  const deletes = (address: string): boolean =>
    proposal.aws.some((change) => change.address === address && change.action === "delete");
  const shared = { harm: "would lose the credentials that they run with", isKnockOn: true };
  const provider: Threat = {
    ...shared,
    path: ["identities"],
    action: "delete the OIDC provider, as no identity uses IRSA any more",
    wayForward: "List their ServiceAccounts under `identities`, each with its `role`",
    dependents: (workloads) => podsWhere(proposal, workloads, (pod) => injectedRole(pod) !== undefined),
  };
  const agent: Threat = {
    ...shared,
    path: ["addons", POD_IDENTITY_AGENT],
    action: "delete the Pod Identity agent",
    wayForward: `Keep it with \`addons: { ${POD_IDENTITY_AGENT}: true }\``,
    dependents: (workloads) => podsWhere(proposal, workloads, usesPodIdentity),
  };
  return [
    ...(deletes(OIDC_PROVIDER) ? [provider] : []),
    ...(deletes(addonAddress(POD_IDENTITY_AGENT)) && !runsOnlyAutoMode(proposal.design) ? [agent] : []),
  ];
}
