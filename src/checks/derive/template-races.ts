import { namespaceOfAddon } from "../../eks/addon-needs.ts";
import { isComplete, isKnown, isPending, itemsOf, known, type Step } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import { gapIn } from "../rule.ts";
import { entriesFor } from "./access.ts";
import { componentsOf, otherCnis } from "./components.ts";
import { instanceGap } from "./compute.ts";
import {
  BUILT_IN_NAMESPACE,
  dependOn,
  follows,
  makersOf,
  makesNamespace,
  namespacesOf,
  type Race,
  slowSteps,
  stepOf,
  stepsOf,
} from "./order.ts";
import { profileFor } from "./placement.ts";

/** What Terraform gets over by waiting or by a second apply, and CloudFormation rolls a whole stack back for. */
export function racesInTemplate(context: CheckContext, step: Step): Race[] {
  if (!step.inTemplate || step.kind !== "kubernetes") return [];
  return [ofOwnEntry, ofMissingNamespace, ofAccount, ofNodes, ofProfile].flatMap((find) => find(context, step));
}

function ofOwnEntry(context: CheckContext, step: Step): Race[] {
  const entry = isKnown(step.principal) ? stepOf(context, entriesFor(context)(step.principal)[0]) : undefined;
  if (!entry) return [];
  const message = `It may start before ${entry.id} lets its function into the cluster.`;
  return [{ isSafe: follows(step, [entry]), message, fix: dependOn(step, entry) }];
}

function ofMissingNamespace(context: CheckContext, step: Step): Race[] {
  const { workloads, addons } = context.facts;
  const steps = stepsOf(context, "kubernetes");
  // A chart that is no known controller's may hold namespaces of its own.
  const known = componentsOf(context).flatMap(({ workload }) => stepOf(context, workload) ?? []);
  const mayMakeAny = steps.some((other) => other.release && !known.includes(other) && follows(step, [other]) !== false);
  return namespacesOf(step).flatMap((namespace) => {
    if (BUILT_IN_NAMESPACE.test(namespace) || isPending(namespace) || mayMakeAny) return [];
    const isOfAddon = itemsOf(addons).some(({ name }) => [name, namespaceOfAddon(name)].includes(namespace));
    if (isOfAddon || steps.some((other) => makesNamespace(other, namespace))) return [];
    return {
      isSafe: !isComplete(workloads) && gapIn(workloads, "every namespace"),
      message: `Nothing in the templates makes its namespace ${namespace}.`,
      fix: "Add a manifest with that Namespace, and make this depend on it.",
    };
  });
}

function ofAccount(context: CheckContext, step: Step): Race[] {
  return (step.serviceAccounts ?? []).flatMap((account) => {
    const makers = makersOf(
      context,
      ({ kind, namespace = "default", name }) => kind === "ServiceAccount" && `${namespace}/${name}` === account,
    );
    if (!makers[0] || makers.includes(step)) return [];
    const message = `It does not wait for its ServiceAccount ${account}, so its pods may be refused at first, and may lose their role before they are deleted.`;
    return { isSafe: follows(step, makers), message, fix: dependOn(step, makers[0]) };
  });
}

/** Only a release that waits is held up by pods that have no node. cert-manager's hook makes its own wait. */
function ofNodes(context: CheckContext, step: Step): Race[] {
  const { cluster, workloads } = context.facts;
  const { chart = "", waits } = step.release ?? {};
  const own = itemsOf(workloads).find((workload) => stepOf(context, workload) === step);
  const needsNone = /crds?$|^(base|raw)$/.test(chart) || isPending(chart) || own?.kind === "DaemonSet";
  const isCni = otherCnis(context).some((cni) => cni === own);
  if (!(waits || chart === "cert-manager") || needsNone || isCni || cluster?.autoMode === true) return [];
  const groups = stepsOf(context, "compute");
  const first = groups.find((group) => follows(group, [step]) !== true) ?? groups[0];
  if (!first) return [];
  const isAfter = follows(step, [...groups, ...slowSteps(context).filter(({ kind }) => kind === "pause")]);
  return [
    {
      isSafe: isAfter || (instanceGap(context) ?? false),
      message: "Helm waits for its pods, but nothing makes it wait for a node, so it may time out.",
      fix: dependOn(step, first),
    },
  ];
}

function ofProfile(context: CheckContext, step: Step): Race[] {
  const own = itemsOf(context.facts.workloads).filter((workload) => stepOf(context, workload) === step);
  return own.flatMap((workload) => {
    const profile = stepOf(context, known(profileFor(context, workload))?.profile);
    if (!profile) return [];
    const message = `It may start before ${profile.id}, and Fargate takes no pod that is older than its profile.`;
    return { isSafe: follows(step, [profile]), message, fix: dependOn(step, profile) };
  });
}
