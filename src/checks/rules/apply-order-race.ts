import { isKnown, isPending, itemsOf, known, type Step, Unknown } from "../../facts/index.ts";
import { isJsonObject } from "../../values/json.ts";
import type { CheckContext } from "../context.ts";
import { entriesFor } from "../derive/access.ts";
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
} from "../derive/order.ts";
import { racesInTemplate } from "../derive/template-races.ts";
import { passed, type Rule, type Subject, undecided, type Verdict, warning, worstOf } from "../rule.ts";

export const applyOrderRace: Rule = {
  id: "apply-order-race",
  summary: "A plan or a template leaves to chance an order that matters",
  symptom: "The first apply fails and the second works, or new pods and nodes lack a setting until they are replaced.",
  cause:
    "Terraform and CloudFormation start whatever has no reference or dependency to wait for. But an access policy needs its entry, and an object the applier's access policy, its namespace and its CRD. The load balancer controller's webhook refuses every Service until its pods are ready. A pod gets Pod Identity only if the association has taken effect when it is created, and a node gets prefixes or pod subnets only if the CNI is set up first. In a template, a chart or a manifest also needs its function's access entry, its ServiceAccount, its Fargate profile and, if Helm waits, a node. This is always a warning.",
  fix: "Add the dependency that the finding names.",
  delays: "nothing",
  judges: [],
  check: (context) =>
    stepsOf(context, "kubernetes", "add-on", "compute", "access")
      .filter(({ stage }) => stage === "planned")
      .map((step) => {
        const races = RACES.flatMap((find) => find(context, step));
        const subject = { name: step.id, location: step.location };
        return worstOf(
          subject,
          races.map((race) => judge(subject, race)),
        );
      }),
};

const RACES = [
  ofEntry,
  ofAccess,
  ofNamespace,
  ofDefinition,
  ofOwnWebhook,
  ofWebhook,
  racesInTemplate,
  ofAssociation,
  ofCni,
];

function judge(subject: Subject, { isSafe, message, fix }: Race): Verdict {
  if (isSafe instanceof Unknown) return undecided(subject, isSafe);
  return isSafe ? passed(subject) : warning(subject, message, fix);
}

function isNew({ stage }: Step): boolean {
  return stage === "planned";
}

function ofEntry(context: CheckContext, step: Step): Race[] {
  const entry = isKnown(step.principal) ? stepOf(context, entriesFor(context)(step.principal)[0]) : undefined;
  if (step.kind !== "access" || !entry || !isNew(entry)) return [];
  const message = `It may start before ${entry.id}, and EKS gives no policy to a principal that has no entry.`;
  return [
    { isSafe: follows(step, [entry, ...slowSteps(context)]), message, fix: "Take principal_arn from that entry." },
  ];
}

function ofAccess(context: CheckContext, step: Step): Race[] {
  const { cluster } = context.facts;
  const grants = stepsOf(context, "access");
  if (step.kind !== "kubernetes" || cluster?.stage !== "planned" || cluster.creatorIsAdmin !== false || !grants[0])
    return [];
  return [
    {
      isSafe: follows(step, [...grants, ...slowSteps(context)]),
      message: "It may start before the applier has an access policy, and the cluster's creator gets no access.",
      fix: "Make it depend on the applier's aws_eks_access_policy_association.",
    },
  ];
}

function ofNamespace(context: CheckContext, step: Step): Race[] {
  return namespacesOf(step).flatMap((namespace) => {
    // Charts are often told to create a namespace that is always there.
    if (BUILT_IN_NAMESPACE.test(namespace) || isPending(namespace)) return [];
    const makers = stepsOf(context, "kubernetes").filter((other) => isNew(other) && makesNamespace(other, namespace));
    if (!makers[0] || makers.includes(step)) return [];
    const message = `It may start before ${makers[0].id} has made its namespace ${namespace}.`;
    return { isSafe: follows(step, makers), message, fix: dependOn(step, makers[0]) };
  });
}

/** API groups, and the charts that define their kinds. */
const DEFINERS: ReadonlyArray<readonly [RegExp, RegExp]> = [
  [/^karpenter\./, /^karpenter(-crd)?$/],
  [/cert-manager\.io\//, /^cert-manager$/],
  [/external-secrets\.io\//, /^external-secrets$/],
  [/^elbv2\.k8s\.aws\//, /^aws-load-balancer-controller$/],
  [/\.istio\.io\//, /^base$/],
  [/^argoproj\.io\//, /^argo-/],
  [/^monitoring\.coreos\.com\//, /^(kube-prometheus-stack|prometheus-operator-crds)$/],
  [/^keda\.sh\//, /^keda$/],
];

function chartsThatDefine(context: CheckContext, apiVersion: string): Step[] {
  const charts = DEFINERS.find(([group]) => group.test(apiVersion))?.[1];
  return stepsOf(context, "kubernetes").filter((step) => isNew(step) && charts?.test(step.release?.chart ?? ""));
}

function ofDefinition(context: CheckContext, step: Step): Race[] {
  return (step.objects ?? []).flatMap(({ apiVersion, kind }) => {
    const [group] = apiVersion.split("/");
    const makers = [
      ...chartsThatDefine(context, apiVersion),
      ...makersOf(
        context,
        (each) => each.kind === "CustomResourceDefinition" && each.name.replace(/^[^.]*\./, "") === group,
      ),
    ];
    if (!makers[0] || makers.includes(step)) return [];
    const message = `It may start before ${makers[0].id} has defined the kind ${kind}.`;
    return { isSafe: follows(step, makers), message, fix: dependOn(step, makers[0]) };
  });
}

/** The kinds that their own chart's webhook refuses until it is ready. cert-manager's chart has a hook that waits for that. */
const VALIDATED = /^((Cluster)?SecretStore|ExternalSecret|TargetGroupBinding)$/;

function ofOwnWebhook(context: CheckContext, step: Step): Race[] {
  return (step.objects ?? []).flatMap(({ apiVersion, kind }) => {
    const [chart] = VALIDATED.test(kind) ? chartsThatDefine(context, apiVersion) : [];
    if (!chart || chart.release?.waits) return [];
    return {
      isSafe: follows(
        step,
        slowSteps(context).filter((slow) => follows(slow, [chart]) === true),
      ),
      message: `${chart.id} is done before its pods are ready, and until then its webhook refuses the ${kind}.`,
      fix: `Set wait to true on ${chart.id}.`,
    };
  });
}

const ADDONS_WITH_SERVICES = ["coredns", "metrics-server", "adot", "amazon-cloudwatch-observability", "cert-manager"];
const CHARTS_WITHOUT_SERVICES = /^(base|raw|aws-vpc-cni|aws-e[bf]s-csi-driver|aws-node-termination-handler)$|crds?$/;

function kindsMadeBy(context: CheckContext, step: Step): string[] {
  if (step.release) return CHARTS_WITHOUT_SERVICES.test(step.release.chart) ? [] : ["Service"];
  const addon = itemsOf(context.facts.addons).find((each) => stepOf(context, each) === step);
  return ADDONS_WITH_SERVICES.includes(addon?.name ?? "") ? ["Service"] : (step.objects ?? []).map(({ kind }) => kind);
}

function ofWebhook(context: CheckContext, step: Step): Race[] {
  const kinds = kindsMadeBy(context, step);
  return stepsOf(context, "kubernetes").flatMap((guard) => {
    const kind = guard.release?.guards.find((each) => kinds.includes(each));
    if (!kind || guard === step || !isNew(guard) || follows(guard, [step]) === true) return [];
    const pauses = stepsOf(context, "pause").filter((pause) => follows(pause, [guard]) === true);
    const isAfter = follows(step, guard.release?.waits ? [guard] : pauses);
    return {
      isSafe: isAfter === false && follows(step, [guard]) !== true ? follows(guard, [step]) : isAfter,
      message: `It may make its ${kind} while the webhook of ${guard.id} is registered and has no ready pod, which refuses it.`,
      fix: `Make one depend on the other${guard.release?.waits ? "" : `, and set wait = true on ${guard.id}`}.`,
    };
  });
}

function ofAssociation(context: CheckContext, step: Step): Race[] {
  const { workloads, podIdentities } = context.facts;
  const own = itemsOf(workloads).filter((workload) => stepOf(context, workload) === step);
  return itemsOf(podIdentities).flatMap((association) => {
    const maker = stepOf(context, association);
    const isIts = own.some(
      ({ namespace, serviceAccount }) =>
        namespace === association.namespace && serviceAccount === association.serviceAccount,
    );
    if (!isIts || maker?.kind !== "association") return [];
    const between = slowSteps(context).filter((slow) => follows(slow, [maker]) === true);
    const isAfter = follows(step, [maker]);
    return {
      // A template's function takes longer to start and to sign in than an association does to have effect.
      isSafe: isAfter instanceof Unknown || step.inTemplate ? isAfter : follows(step, between) === true,
      message: isAfter
        ? `Its pods may be created right after ${maker.id}, which takes seconds to have effect. They would never get the role.`
        : `Nothing makes it wait for ${maker.id}. Pods that are created first never get the role.`,
      fix: step.inTemplate
        ? dependOn(step, maker)
        : "Make it depend on a time_sleep of 15 seconds that depends on the association.",
    };
  });
}

/** Settings of the CNI that reach only nodes which start after them. */
const AT_BOOT = ["ENABLE_PREFIX_DELEGATION", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"];

function ofCni(context: CheckContext, step: Step): Race[] {
  const { addons, nodeGroups, cluster } = context.facts;
  const addon = itemsOf(addons).find(({ name }) => name === "vpc-cni");
  const [cni, env] = [stepOf(context, addon), known(addon?.configuration)?.env];
  const setting = AT_BOOT.find((name) => isJsonObject(env) && String(env[name]) === "true");
  const isGroup = itemsOf(nodeGroups).some((group) => stepOf(context, group) === step);
  // Without the default add-ons, no node is Ready before the add-on is there.
  if (!cni || !isNew(cni) || !setting || !isGroup || cluster?.defaultAddons === false) return [];
  const isLater = follows(cni, [step]) === true;
  return [
    {
      isSafe: !isLater && follows(step, [cni, ...stepsOf(context, "pause")]),
      message: `Its nodes ${isLater ? "start" : "may start"} before ${cni.id} sets ${setting}, and then go without it until they are replaced.`,
      fix: "Create the add-on before the nodes. In terraform-aws-eks, set before_compute = true on vpc-cni.",
    },
  ];
}
