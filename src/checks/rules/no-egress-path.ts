import { NODE_SERVICES } from "../../eks/endpoints.ts";
import { isKnown, itemsOf, known, type NodeGroup, Unknown } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { type CheckContext, derived } from "../context.ts";
import { bindingsOf } from "../derive/bindings.ts";
import { componentsOf, findComponent, hasProxy } from "../derive/components.ts";
import { endpointFor, exitsOf, isShut } from "../derive/egress.ts";
import { groupSubject, objectSubject } from "../derive/subjects.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const noEgressPath: Rule = {
  id: "no-egress-path",
  summary: "Nodes have no way to reach AWS's APIs and registries",
  symptom: "Nodes never join.",
  cause:
    "A node's subnet has no NAT or transit route, no gateway route with public addresses, no proxy, and no full set of VPC endpoints. The set is ec2, ecr.api, ecr.dkr and s3, with sts for IRSA and eks-auth for Pod Identity. Endpoints do not reach a public registry, so an image from one is a warning.",
  fix: "Route the subnet through a NAT or transit gateway, give the nodes a proxy, or add the endpoints: S3 on the subnet's route table, and the others with private DNS and port 443 open from the nodes.",
  delays: "anything",
  judges: ["nodeGroups"],
  hides: ["addon-cannot-schedule", "api-endpoint-unreachable"],
  check(context) {
    const ofGroups = itemsOf(context.facts.nodeGroups).map((group) => judge(context, group));
    return ofGroups.every(({ outcome }) => outcome === "passed") ? [...ofGroups, ...unpullable(context)] : ofGroups;
  },
};

const neededServices = derived((context): string[] => {
  const ways = new Set(bindingsOf(context).map((binding) => binding.via));
  return [...NODE_SERVICES, ...(ways.has("irsa") ? ["sts"] : []), ...(ways.has("pod-identity") ? ["eks-auth"] : [])];
});

/** A proxy in user data that cannot be read would still not reach the CNI, without which no node is Ready. */
function cniIsStranded(context: CheckContext, missing: readonly string[]): boolean {
  const env = known(findComponent(context, "vpc-cni")?.env);
  const hasProxyMap = itemsOf(context.facts.proxyConfigMaps).length > 0;
  return env !== undefined && !hasProxy(env) && !hasProxyMap && missing.includes("ec2");
}

function judge(context: CheckContext, group: NodeGroup): Verdict {
  const subject = groupSubject(group);
  const { userData } = group;
  if (known(userData)?.proxy) return passed(subject);
  const exits = exitsOf(context, group);
  let doubt = exits.find((exit) => exit instanceof Unknown);
  for (const { subnet, why } of exits.filter(isShut)) {
    const offers = neededServices(context).map((service) => endpointFor(context, group, subnet, service));
    const missing = offers.filter((offer) => typeof offer === "string");
    doubt ??= offers.find((offer) => offer instanceof Unknown);
    if (missing.length === 0) continue;
    if ((!isKnown(userData) || userData?.partial) && !cniIsStranded(context, missing)) {
      return undecided(subject, lacking(userData, "all of the nodes' user data, which may set a proxy"));
    }
    return error(
      subject,
      `Its nodes have no way out: ${why}, no proxy is set, and there is no usable VPC endpoint for ${inWords(missing)}.`,
      "Give the nodes a route through a NAT or transit gateway, with HTTPS allowed out, or a proxy, or those endpoints.",
    );
  }
  if (doubt) return undecided(subject, doubt);
  // Which endpoints are needed depends on the identities and the images.
  const { addons, serviceAccounts, podIdentities, workloads } = context.facts;
  return exits.some(isShut)
    ? passedIfRead(subject, addons, serviceAccounts, podIdentities, workloads)
    : passed(subject);
}

const PUBLIC_REGISTRY = /^(registry\.k8s\.io|public\.ecr\.aws|docker\.io|quay\.io|ghcr\.io|gcr\.io)\//;

/** Only warnings, since containerd may be told of a mirror in ways that cannot be read. */
function unpullable(context: CheckContext): Verdict[] {
  const groups = itemsOf(context.facts.nodeGroups);
  const isCutOff = (group: NodeGroup): boolean => {
    const exits = exitsOf(context, group);
    return isKnown(group.userData) && !group.userData?.proxy && exits.length > 0 && exits.every(isShut);
  };
  if (groups.length === 0 || !groups.every(isCutOff)) return [];
  // Of what runs already, only a known controller is judged: others' images may be on the nodes' own disks.
  const controllers = new Set(componentsOf(context).map(({ workload }) => workload));
  return itemsOf(context.facts.workloads).flatMap((workload) => {
    const image = known(workload.images)?.find((one) => PUBLIC_REGISTRY.test(one));
    if (!image || (workload.stage !== "planned" && !controllers.has(workload))) return [];
    const message = `Its image is in a public registry, ${image.split("/")[0]}, and no node has a way to the internet.`;
    const fix = "Copy the image to ECR, and name that copy. For a spec's controllers, set `imageMirror`.";
    return warning(objectSubject(workload.kind, workload), message, fix);
  });
}
