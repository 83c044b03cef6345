import { hardwareOf } from "../../eks/instance-types.ts";
import { kubeletMaySet } from "../../eks/labels.ts";
import {
  type Bootstrap,
  type Cluster,
  type Fact,
  type ImageFamily,
  isKnown,
  isPending,
  known,
  settled,
  type UserData,
} from "../../facts/index.ts";
import { cidrContains, cidrsOverlap, hostAt, parseCidr } from "../../values/cidr.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import type { Compute } from "../derive/compute.ts";
import { computeSubject, INSTANCES, instancesOf, isGroup } from "../derive/compute.ts";
import { vpcRanges } from "../derive/traffic.ts";
import { error, lacking, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const nodeBootstrapMismatch: Rule = {
  id: "node-bootstrap-mismatch",
  summary: "The nodes' user data does not fit their image or their cluster",
  symptom: "Nodes never join.",
  cause:
    "Once a launch template names an AMI, EKS adds no bootstrap, and each system wants its own: NodeConfig on AL2023, bootstrap.sh on AL2, TOML on Bottlerocket, PowerShell on Windows. Without an AMI, EKS merges in its own, and yours must not start the kubelet. A wrong cluster detail, a label that the kubelet may not set, or an image of the wrong architecture stops a node too.",
  fix: "Write the bootstrap in the image's format, with the cluster's name, endpoint, certificate authority and service range.",
  delays: "anything",
  judges: INSTANCES,
  hides: ["addon-cannot-schedule", "launch-refused"],
  check: (context) =>
    instancesOf(context)
      .filter(({ type }) => type !== "auto-mode")
      .map((group) => judge(context, group)),
};

type Fault = readonly [message: string, fix: string];

const SYSTEMS: Readonly<Record<ImageFamily, { name: string; method: Bootstrap["method"]; wants: string }>> = {
  al2023: {
    name: "AL2023",
    method: "nodeadm",
    wants: "a NodeConfig with the cluster's name, endpoint, certificate authority and service range",
  },
  al2: { name: "AL2", method: "bootstrap.sh", wants: "a call of /etc/eks/bootstrap.sh with the cluster's name" },
  bottlerocket: {
    name: "Bottlerocket",
    method: "bottlerocket",
    wants: "TOML with the cluster's name, endpoint and certificate under settings.kubernetes",
  },
  windows: { name: "Windows", method: "windows", wants: "a call of Start-EKSBootstrap.ps1" },
};

const MEANS: Readonly<Record<Bootstrap["method"], string>> = {
  nodeadm: "a NodeConfig",
  "bootstrap.sh": "a call of /etc/eks/bootstrap.sh",
  bottlerocket: "Bottlerocket's TOML",
  windows: "a call of Start-EKSBootstrap.ps1",
};

function judge(context: CheckContext, group: Compute): Verdict {
  const subject = computeSubject(group);
  const { userData, namesImage } = group;
  const data = known(userData) ?? undefined;
  const fault = architectureFault(group) ?? kubeletFault(group, data) ?? (data && contentFault(context, group, data));
  if (fault) return error(subject, ...fault);
  if (!isKnown(userData)) return undecided(subject, lacking(userData, "the nodes' user data"));
  if (!isKnown(namesImage)) return undecided(subject, lacking(namesImage, "whether the launch template names an AMI"));
  const mayHoldMore = data?.partial || data?.opaque;
  const gap = namesImage ? ownBootstrapFault(group, data) : undefined;
  if (data?.partial || (gap && mayHoldMore))
    return undecided(subject, "Part of the nodes' user data cannot be followed.");
  if (gap) return error(subject, ...gap);
  if (data?.bootstraps.some((bootstrap) => trustedShare(bootstrap, context.facts.cluster) === "some")) {
    const message =
      "The cluster's certificate authority is being rotated, and its user data holds only one of the two.";
    return warning(subject, message, "Give it both and replace its nodes, before the new one is activated.");
  }
  return passedIfRead(subject, group.image?.family, group.image?.architecture);
}

function architectureFault({ type: kind, image, instanceTypes }: Compute): Fault | undefined {
  // Karpenter passes over the types that its image does not fit.
  if (kind === "karpenter") return undefined;
  const built = known(image?.architecture);
  const types = (known(instanceTypes) ?? [])
    .map(({ type }) => type)
    .filter((type) => /^[a-z][\w-]*\.[\w-]+$/.test(type));
  const misfits = types.filter((type) => built && hardwareOf(type).architecture !== built);
  if (misfits.length === 0) return undefined;
  return [
    `Its image is for ${built}, which ${inWords(misfits)} cannot run.`,
    "Use an image and instance types of one architecture.",
  ];
}

function kubeletFault(group: Compute, data: UserData | undefined): Fault | undefined {
  const labels = Object.keys({ ...(isGroup(group) && known(group.labels)), ...data?.labels });
  const refused = labels.filter((label) => !isPending(label) && !kubeletMaySet(label));
  if (refused.length > 0) {
    return [
      `The kubelet may not set the label ${inWords(refused)}, and exits.`,
      "Use a label outside kubernetes.io, or one under node.kubernetes.io.",
    ];
  }
  const broken = data?.kubeletFlags.find((flag) => /[=,](undefined|\[object)(?=$|[=,:])/.test(flag));
  if (!broken) return undefined;
  return [
    `The kubelet's flag ${broken.split("=")[0]} holds "undefined": a template lost a value.`,
    "Give the template that value, or leave the flag out.",
  ];
}

/** What is wrong with what the user data does hold, whatever else it may hold. */
function contentFault(context: CheckContext, group: Compute, data: UserData): Fault | undefined {
  if (data.syntaxError) return [`Its user data does not parse: ${data.syntaxError}.`, "Mend the user data."];
  const family = known(group.image?.family);
  const system = family && SYSTEMS[family];
  const isMerged = group.namesImage === false;
  const remedy = isMerged ? "Leave the bootstrap to EKS" : `Give it ${system?.wants}`;
  const foreign = data.bootstraps.find(({ method }) => method !== system?.method);
  const isRescued =
    family === "al2023" && (isMerged || data.bootstraps.some(({ method }) => method === "nodeadm")) && data.opaque;
  if (system && foreign && !isRescued) {
    return [`Its image is ${system.name}, where ${MEANS[foreign.method]} does not work.`, `${remedy} instead.`];
  }
  if (family === "bottlerocket" && data.format !== "toml" && data.format !== "other") {
    return [
      "Its image is Bottlerocket, which takes only TOML as user data.",
      "Write the user data as Bottlerocket's settings.",
    ];
  }
  if (family === "windows" && data.format !== "powershell" && data.format !== "other") {
    return [
      "Its image is Windows, which does not run this user data.",
      "Write it in PowerShell, inside <powershell> tags.",
    ];
  }
  if (
    isMerged &&
    isGroup(group) &&
    (family === "al2" || family === "al2023") &&
    data.format !== "mime" &&
    !data.partial
  ) {
    return [
      "EKS merges its own user data into this group's, which works only for a MIME multipart document.",
      "Wrap the user data in MIME.",
    ];
  }
  if (isMerged && data.bootstraps.some(({ method }) => method === "bootstrap.sh")) {
    return [
      "It calls bootstrap.sh, but names no AMI, so EKS adds a second call.",
      "Remove the call, or name an AMI in the launch template.",
    ];
  }
  return data.bootstraps.map((bootstrap) => detailFault(context, bootstrap)).find(isKnown);
}

function detailFault(context: CheckContext, bootstrap: Bootstrap): Fault | undefined {
  const { cluster } = context.facts;
  if (!cluster) return undefined;
  const wrong = (what: string, given: string, right?: string): Fault => [
    `Its user data gives the ${what} ${given}, which is not the cluster's.`,
    `Use ${right ?? `the cluster's own ${what}`}.`,
  ];
  const { clusterName, endpoint, certificateAuthority, serviceCidr, dnsAddress } = bootstrap;
  if (settled(cluster.name) && differs(clusterName, cluster.name)) return wrong("name", `${clusterName}`, cluster.name);
  if (differs(plainUrl(endpoint), plainUrl(known(cluster.endpoint)))) {
    return wrong("endpoint", `${endpoint}`, settled(cluster.endpoint));
  }
  if (
    differs(certificateAuthority?.replaceAll(/\s/g, ""), cluster.certificateAuthority) &&
    trustedShare(bootstrap, cluster) === "none"
  ) {
    return [
      "Its user data gives a certificate authority that is not the cluster's.",
      "Use the cluster's own, in base64.",
    ];
  }
  const [given, actual] = [serviceCidr, settled(cluster.serviceCidr)].map((text) => parseCidr(text));
  const isOfOtherFamily = given && isKnown(cluster.ipFamily) && given.family !== cluster.ipFamily;
  const isVpcRange = given && vpcRanges(context).some((range) => cidrsOverlap(range, given));
  if (given && (actual ? hostAt(given, 0) !== hostAt(actual, 0) : isVpcRange || isOfOtherFamily))
    return wrong("service range", `${serviceCidr}`, settled(cluster.serviceCidr));
  // A link-local address is a node-local DNS cache.
  const dns = dnsAddress?.startsWith("169.254.") ? undefined : parseCidr(dnsAddress);
  return dns && actual && !cidrContains(actual, dns) ? wrong("DNS address", `${dnsAddress}`) : undefined;
}

/** While its authority is rotated, a cluster has two certificates. */
function trustedShare({ certificateAuthority }: Bootstrap, cluster: Cluster | undefined): "all" | "some" | "none" {
  const given = certificatesIn(certificateAuthority);
  const trusted = certificatesIn(known(cluster?.certificateAuthority)).map((one) => given.includes(one));
  if (!trusted.includes(true)) return "none";
  return trusted.includes(false) ? "some" : "all";
}

function certificatesIn(base64 = ""): string[] {
  const text = Buffer.from(base64, "base64").toString().replaceAll(/\s/g, "");
  return text.match(/-----BEGINCERTIFICATE-----[^-]+/g) ?? [];
}

function plainUrl(url: string | undefined): string | undefined {
  return url?.toLowerCase().replace(/\/$/, "");
}

/** Text that is written out cannot be a value that EKS has yet to make up. */
function differs(given: string | undefined, actual: Fact<string>): boolean {
  return settled(given) !== undefined && isKnown(actual) && given !== actual;
}

const REQUIRED: Readonly<Record<Bootstrap["method"], Partial<Record<keyof Bootstrap, string>>>> = {
  nodeadm: {
    clusterName: "name",
    endpoint: "apiServerEndpoint",
    certificateAuthority: "certificateAuthority",
    serviceCidr: "cidr",
  },
  bottlerocket: { clusterName: "cluster-name", endpoint: "api-server", certificateAuthority: "cluster-certificate" },
  "bootstrap.sh": { clusterName: "the cluster's name" },
  windows: {},
};

/** What is missing from user data to which EKS adds nothing. */
function ownBootstrapFault(group: Compute, data: UserData | undefined): Fault | undefined {
  const family = known(group.image?.family);
  const [bootstrap] = data?.bootstraps ?? [];
  if (!bootstrap) {
    const wants = family ? SYSTEMS[family].wants : "the bootstrap that its image expects";
    return ["It names an AMI, so EKS adds no bootstrap, and its user data has none.", `Give it ${wants}.`];
  }
  const missing = Object.entries(REQUIRED[bootstrap.method]).filter(([field]) => !bootstrap[field as keyof Bootstrap]);
  if (missing.length === 0) return undefined;
  const names = inWords(missing.map(([, name]) => name));
  return [
    `Its user data has ${MEANS[bootstrap.method]} without ${names}.`,
    `Add ${names}, from the cluster's own details.`,
  ];
}
