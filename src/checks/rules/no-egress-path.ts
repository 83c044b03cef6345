import { NODE_SERVICES } from "../../eks/endpoints.ts";
import { unreadIn } from "../../facts/fact.ts";
import { type Id, isKnown, itemsOf, known, Unknown } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { type CheckContext, derived } from "../context.ts";
import { bindingsOf } from "../derive/bindings.ts";
import { componentsOf, findComponent, hasProxy, karpenterOf } from "../derive/components.ts";
import type { Compute } from "../derive/compute.ts";
import { COMPUTE, computeInVpc, computeSubject, hybridOf, namesOf } from "../derive/compute.ts";
import { endpointFor, endpointsOf, exitsOf, isShut } from "../derive/egress.ts";
import { hostsOf } from "../derive/placement.ts";
import { poolsOf } from "../derive/pools.ts";
import { objectSubject } from "../derive/subjects.ts";
import { clusterVpc, isClosed, passage, tcp, whyClosed } from "../derive/traffic.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning, worstOf } from "../rule.ts";

export const noEgressPath: Rule = {
  id: "no-egress-path",
  summary: "Nodes have no way to reach AWS's APIs and registries",
  symptom: "Nodes never join.",
  cause:
    "A node's subnet has no NAT or transit route, no gateway route with public addresses, no proxy, and no full set of VPC endpoints. The set is ec2, ecr.api, ecr.dkr and s3, with sts for IRSA and eks-auth for Pod Identity. Fargate and Auto Mode do without ec2, and Karpenter also calls ssm, sqs and eks. An endpoint with private DNS must admit the nodes even beside a NAT gateway. Endpoints do not reach a public registry, so an image from one is a warning.",
  fix: "Route the subnet through a NAT or transit gateway, give the nodes a proxy, or add the endpoints: S3 on the subnet's route table, and the others with private DNS and port 443 open from the nodes.",
  delays: "anything",
  judges: COMPUTE,
  hides: ["addon-cannot-schedule", "api-endpoint-unreachable"],
  check(context) {
    const ofGroups = computeInVpc(context).map((group) => judge(context, group));
    if (ofGroups.some(({ outcome }) => outcome === "error")) return ofGroups;
    const canPull = ofGroups.every(({ outcome }) => outcome === "passed");
    return [...ofGroups, ...judgeKarpenter(context), ...(canPull ? unpullable(context) : [])];
  },
};

const neededServices = derived((context): string[] => {
  const ways = new Set(bindingsOf(context).map((binding) => binding.via));
  return [...NODE_SERVICES, ...(ways.has("irsa") ? ["sts"] : []), ...(ways.has("pod-identity") ? ["eks-auth"] : [])];
});

/** EKS itself makes the calls to EC2 for Fargate and Auto Mode. */
const SPARED: Readonly<Partial<Record<Compute["type"], readonly string[]>>> = {
  fargate: ["ec2", "eks-auth"],
  "auto-mode": ["ec2"],
};

/** A proxy in user data that cannot be read would still not reach the CNI, without which no node is Ready. */
function cniIsStranded(context: CheckContext, missing: readonly string[]): boolean {
  const env = known(findComponent(context, "vpc-cni")?.env);
  const hasProxyMap = itemsOf(context.facts.proxyConfigMaps).length > 0;
  return env !== undefined && !hasProxy(env) && !hasProxyMap && missing.includes("ec2");
}

/** Where the input hides a group's subnets, an answer holds if every one that they may be gives it. */
function judge(context: CheckContext, group: Compute): Verdict {
  const { subnets, possibleSubnets } = group;
  if (isKnown(subnets) || !possibleSubnets) return judgePlaced(context, group);
  const inEach = (ids: readonly Id[]): Verdict[] => ids.map((id) => judgePlaced(context, { ...group, subnets: [id] }));
  const verdicts = inEach(possibleSubnets);
  if (verdicts[0] && verdicts.every(({ outcome }) => outcome === "passed")) return verdicts[0];
  // An error must not rest on having found all that they may be.
  const everywhere = [...verdicts, ...inEach(itemsOf(context.facts.subnets).map(({ id }) => id))];
  const [first] = everywhere;
  return first?.outcome === "error" && everywhere.every(({ outcome }) => outcome === "error")
    ? { ...first, message: `${first.message} Every subnet that it may have is so.` }
    : judgePlaced(context, group);
}

function judgePlaced(context: CheckContext, group: Compute): Verdict {
  const subject = computeSubject(group);
  const { userData } = group;
  if (known(userData)?.proxy) return passed(subject);
  const exits = exitsOf(context, group);
  const offersIn = (subnet: Id): Array<true | string | Unknown> =>
    neededServices(context)
      .filter((service) => !SPARED[group.type]?.includes(service))
      .map((service) => endpointFor(context, group, subnet, service));
  const unclear = exits.find((exit) => exit instanceof Unknown);
  // With every endpoint, it does not matter where the routes lead.
  const isServed = unclear && known(group.subnets)?.every((id) => offersIn(id).every((offer) => offer === true));
  let doubt = isServed ? undefined : unclear;
  for (const { subnet, why } of exits.filter(isShut)) {
    const offers = offersIn(subnet);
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
  const captured = judgeCaptured(context, group);
  if (captured.outcome !== "passed" && (captured.outcome !== "undecided" || !doubt)) return captured;
  if (doubt) return undecided(subject, doubt);
  // Which endpoints are needed depends on the identities and the images.
  const { addons, serviceAccounts, podIdentities, workloads } = context.facts;
  return isServed || exits.some(isShut)
    ? passedIfRead(subject, addons, serviceAccounts, podIdentities, workloads)
    : passed(subject);
}

/** An endpoint's private DNS takes every call to its service, whatever other way out there is. */
function judgeCaptured(context: CheckContext, group: Compute): Verdict {
  const subject = computeSubject(group);
  const spared = SPARED[group.type] ?? [];
  const ofControllers = componentsOf(context).flatMap(({ calls }) => calls);
  // S3's endpoint usually answers only those who ask from outside the VPC.
  const services = [...new Set([...neededServices(context), ...ofControllers])].filter(
    (one) => one !== "s3" && !spared.includes(one),
  );
  const verdicts = services.flatMap((service) =>
    endpointsOf(context, service)
      .filter(({ privateDns }) => privateDns === true)
      .map((endpoint) => {
        const way = passage(context, group, endpoint, tcp(443));
        if (!isClosed(way)) return way === "open" ? passed(subject) : undecided(subject, way);
        const isCertain = NODE_SERVICES.includes(service) && isKnown(group.userData) && !group.userData?.partial;
        return (isCertain ? error : warning)(
          subject,
          `The private DNS of the VPC endpoint for ${service} takes its calls, and port 443 there is closed to it: ${whyClosed(way)}.`,
          "Allow TCP 443 from the nodes in the endpoint's security group.",
        );
      }),
  );
  return worstOf(subject, [...verdicts, passedIfRead(subject, clusterVpc(context)?.endpoints)]);
}

function judgeKarpenter(context: CheckContext): Verdict[] {
  const controller = karpenterOf(context);
  if (!controller) {
    const gap = poolsOf(context).some(({ type }) => type === "karpenter") && unreadIn(context.facts.workloads);
    return gap ? [undecided({ name: "Karpenter" }, gap)] : [];
  }
  if (hasProxy(known(controller.env) ?? {})) return [];
  const { subject, env } = controller;
  const ways = hostsOf(context, controller).flatMap((host) => exitsOf(context, host).map((exit) => ({ host, exit })));
  const closed = ways.flatMap(({ host, exit }) => (isShut(exit) ? [{ host, subnet: exit.subnet }] : []));
  if (closed.length === 0) return [passedIfRead(subject, ...ways.map(({ exit }) => exit))];
  if (!isKnown(env)) return [undecided(subject, lacking(env, "Karpenter's settings"))];
  const services = ["ec2", "ssm", "eks", ...(env.INTERRUPTION_QUEUE ? ["sqs"] : [])];
  const offers = closed.flatMap(({ host, subnet }) => services.map((one) => endpointFor(context, host, subnet, one)));
  const missing = offers.filter((offer) => typeof offer === "string");
  const report = closed.length === ways.length ? error : warning;
  const noWay = "It runs where there is no way out";
  if (missing.length > 0)
    return [report(subject, `${noWay}, and no usable VPC endpoint for ${inWords(missing)}.`, "Add those endpoints.")];
  const doubt = offers.find((offer) => offer instanceof Unknown);
  const byRole = poolsOf(context).find(
    ({ type, nodeClass }) => type === "karpenter" && nodeClass?.role && nodeClass.subnets,
  );
  const hasIam = closed.every(({ host, subnet }) => typeof endpointFor(context, host, subnet, "iam") !== "string");
  if (byRole && !hasIam) {
    const message = `${noWay}, and must call IAM to make an instance profile for ${namesOf([byRole])}.`;
    return [report(subject, message, "Make the profile yourself, and set instanceProfile in place of role.")];
  }
  if (env.ISOLATED_VPC === "true") return [doubt ? undecided(subject, doubt) : passed(subject)];
  const message = `${noWay}, and keeps calling the Price List API, which has no endpoint there.`;
  return [warning(subject, message, "Set settings.isolatedVPC to true in its chart.")];
}

const PUBLIC_REGISTRY = /^(registry\.k8s\.io|public\.ecr\.aws|docker\.io|quay\.io|ghcr\.io|gcr\.io)\//;

/** Only warnings, since containerd may be told of a mirror in ways that cannot be read. */
function unpullable(context: CheckContext): Verdict[] {
  const groups = computeInVpc(context);
  const isCutOff = (group: Compute): boolean => {
    const exits = exitsOf(context, group);
    return isKnown(group.userData) && !group.userData?.proxy && exits.length > 0 && exits.every(isShut);
  };
  if (groups.length === 0 || hybridOf(context).length > 0 || !groups.every(isCutOff)) return [];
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
