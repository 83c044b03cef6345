import { isComplete, isKnown, itemsOf, unreadIn, type Webhook } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { groupSubject, subjectById } from "../derive/subjects.ts";
import { controlPlaneOf, isClosed, type Party, passage, tcp, whyClosed } from "../derive/traffic.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

const KUBELET = 10250;
const METRICS_SERVER_ADDON = 10251;

export const controlPlaneToPodBlocked: Rule = {
  id: "control-plane-to-pod-blocked",
  summary: "The control plane cannot reach the kubelet, a webhook or an aggregated API",
  symptom: "Webhooks time out, and there are no logs, exec or metrics.",
  cause:
    "The nodes' security groups do not admit the control plane on TCP 10250, or on the container port of a webhook or an APIService. The control plane dials the pod's port, not the Service's.",
  fix: "Allow that port from the control plane's security group, or give the nodes the cluster security group.",
  delays: "nothing",
  judges: ["nodeGroups", "webhooks"],
  *check(context) {
    const { cluster, nodeGroups, webhooks, addons } = context.facts;
    if (!cluster || itemsOf(nodeGroups).length === 0) return;
    const controlPlane = controlPlaneOf(cluster);
    for (const group of itemsOf(nodeGroups)) {
      const way = passage(context, controlPlane, group, tcp(KUBELET));
      const subject = groupSubject(group);
      if (!isClosed(way)) yield way === "open" ? passed(subject) : undecided(subject, way);
      else
        yield error(
          subject,
          `The control plane cannot reach its kubelets on TCP ${KUBELET}: ${whyClosed(way)}.`,
          allow(KUBELET),
        );
    }
    const ofAddons = itemsOf(addons)
      .filter((addon) => addon.name === "metrics-server" && addon.stage === "planned")
      .map(({ location }) => ({
        id: "add-on metrics-server",
        location,
        podPort: METRICS_SERVER_ADDON,
        optional: false,
      }));
    for (const webhook of [...itemsOf(webhooks), ...ofAddons]) {
      // The kubelet's port has been judged, and one missing rule is one finding.
      if (webhook.podPort !== KUBELET) yield judgeWebhook(context, controlPlane, webhook);
    }
  },
};

function allow(port: number): string {
  return `Allow TCP ${port} from the control plane's security group to the nodes'.`;
}

function judgeWebhook(context: CheckContext, controlPlane: Party, webhook: Webhook): Verdict {
  const { nodeGroups, fargateProfiles, cluster } = context.facts;
  const subject = subjectById(webhook);
  const port = webhook.podPort;
  if (!isKnown(port)) return undecided(subject, lacking(port, "the port of a webhook's pods"));
  const ways = itemsOf(nodeGroups).map((group) => ({ group, way: passage(context, controlPlane, group, tcp(port)) }));
  const blocked = ways.filter(({ way }) => isClosed(way));
  const closed = ways.map(({ way }) => way).find(isClosed);
  if (!closed) {
    const doubt = ways.map(({ way }) => way).find((way) => way !== "open");
    return doubt && !isClosed(doubt) ? undecided(subject, doubt) : passedIfRead(subject, nodeGroups);
  }
  const hasOtherNodes =
    !isComplete(nodeGroups) ||
    unreadIn(fargateProfiles) ||
    itemsOf(fargateProfiles).length > 0 ||
    cluster?.autoMode === true;
  const isCertain = blocked.length === ways.length && !hasOtherNodes && !webhook.optional;
  const where = inWords(blocked.map(({ group }) => group.name));
  const message = `The control plane cannot reach its pods on TCP ${port} in node group ${where}: ${whyClosed(closed)}.`;
  return (isCertain ? error : warning)(subject, message, allow(port));
}
