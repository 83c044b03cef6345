import {
  type ImageFamily,
  isPending,
  type NodeClaim,
  type NodeClass,
  type NodePool,
  type PoolOwner,
  type Reconciled,
  type Selection,
  type SelectorTerm,
  unknown,
} from "../facts/index.ts";
import type { Location } from "../values/finding.ts";
import { readImage } from "./image.ts";
import type { Json } from "./json.ts";
import { at, isRecord, recordOf, recordsOf, textMapOf, textOf, textsOf } from "./json.ts";
import { readCondition } from "./kubernetes-pods.ts";
import { readUserData, readUserDataSettings } from "./user-data.ts";

// These read the objects of Karpenter and of Auto Mode. Text in them may be a `pending()` mark, and so may a whole list.

type Fields<T> = Omit<T, "id" | "name">;

const OWNERS: Readonly<Record<string, PoolOwner>> = { EC2NodeClass: "karpenter", NodeClass: "auto-mode" };
const NOT_YET = unknown("Part of a node pool or its class is not known until the apply.");

/** Other operators have kinds of these names too. */
export function isOfPools({ apiVersion }: Json): boolean {
  return /^(karpenter\.sh|karpenter\.k8s\.aws|eks\.amazonaws\.com)\//.test(textOf(apiVersion) ?? "");
}

export function readNodePool(object: Json): Fields<NodePool> {
  const template = recordOf(at(object, "spec", "template"));
  const { requirements, taints, nodeClassRef } = recordOf(template.spec);
  const { kind = "EC2NodeClass", name } = textMapOf(nodeClassRef);
  const on = (key: string): Json[] => recordsOf(requirements).filter((requirement) => requirement.key === key);
  const allows = (value: string, { operator, values }: Json): boolean =>
    operator === "Exists" || textsOf(values).includes(value) === (operator === "In");
  const types = on("node.kubernetes.io/instance-type").find(({ operator }) => operator === "In");
  const capacity = on("karpenter.sh/capacity-type");
  return {
    owner: OWNERS[kind] ?? "karpenter",
    nodeClass: name ? `${kind} ${name}` : NOT_YET,
    instanceTypes: types && textsOf(types.values).filter((type) => !isPending(type)),
    capacityTypes:
      typeof requirements === "string" || isPending(JSON.stringify(capacity))
        ? NOT_YET
        : ["spot", "on-demand"].filter((type) => capacity.every((requirement) => allows(type, requirement))),
    labels: textMapOf(at(template, "metadata", "labels")),
    taints: recordsOf(taints).map((taint) => ({ key: "", effect: "", ...textMapOf(taint) })),
    ...statusOf(object),
  };
}

export function readNodeClass(object: Json, location: Location | undefined): Fields<NodeClass> {
  const [spec, status] = [recordOf(object.spec), recordOf(object.status)];
  const owner = OWNERS[String(object.kind)] ?? "karpenter";
  const disks = [spec.ephemeralStorage, ...recordsOf(spec.blockDeviceMappings).map(({ ebs }) => ebs)];
  const keys = new Set(textsOf(disks.map((disk) => at(disk, "kmsKeyID"))));
  const publicIps = textOf(spec.associatePublicIPAddress ?? at(spec, "advancedNetworking", "associatePublicIPAddress"));
  return {
    owner,
    role: textOf(spec.role),
    instanceProfile: textOf(spec.instanceProfile),
    subnets: selectionOf(spec.subnetSelectorTerms, status.subnets),
    securityGroups: selectionOf(spec.securityGroupSelectorTerms, status.securityGroups),
    publicIps: publicIps === undefined ? undefined : publicIps === "true",
    volumeKeys: [...keys].map((key) => ({ key, location })),
    tags: textMapOf(spec.tags),
    ...(owner === "karpenter" ? karpenterLaunch(spec, status) : autoModeLaunch(spec)),
    ...statusOf(object),
  };
}

function selectionOf(terms: unknown, found: unknown): Selection {
  const ids = textsOf(recordsOf(found).map(({ id }) => id));
  const isKnownYet = Array.isArray(terms) && terms.every((term) => isRecord(term) && typeof term.tags !== "string");
  const read = ({ id, name, tags }: Json): SelectorTerm => ({
    id: textOf(id),
    name: textOf(name),
    tags: textMapOf(tags),
  });
  return { terms: isKnownYet ? recordsOf(terms).map(read) : NOT_YET, ...(ids.length > 0 && { found: ids }) };
}

function karpenterLaunch(spec: Json, status: Json): Partial<NodeClass> {
  const alias = textsOf(recordsOf(spec.amiSelectorTerms).map((term) => term.alias))[0];
  const family = (textOf(spec.amiFamily) ?? alias?.split("@")[0] ?? "").toLowerCase();
  const found = readImage(textOf(at(status, "amis", 0, "name")));
  const { httpEndpoint, httpPutResponseHopLimit = "1" } = textMapOf(spec.metadataOptions);
  const userData = textOf(spec.userData);
  const families: readonly ImageFamily[] = ["al2023", "al2", "bottlerocket", "windows"];
  return {
    namesImage: family === "custom",
    followsCluster: alias !== undefined,
    image: { family: families.find((each) => family.startsWith(each)) ?? found.family, version: found.version },
    userData: userData === undefined ? null : readUserData(userData),
    hopLimit: httpEndpoint === "disabled" ? 0 : Number(httpPutResponseHopLimit) || NOT_YET,
  };
}

/** Its nodes run Bottlerocket, and take no user data. The proxy is told as that system's settings would tell it. */
function autoModeLaunch({ advancedNetworking }: Json): Partial<NodeClass> {
  const { httpsProxy, noProxy } = recordOf(advancedNetworking);
  const settings = { network: { "https-proxy": httpsProxy, "no-proxy": noProxy } };
  return {
    namesImage: false,
    userData: httpsProxy ? readUserDataSettings(settings) : null,
    hopLimit: 1,
  };
}

export function readNodeClaim(object: Json): Fields<NodeClaim> {
  return {
    pool: textOf(at(object, "metadata", "labels", "karpenter.sh/nodepool")),
    instanceId: /i-\w+$/.exec(textOf(at(object, "status", "providerID")) ?? "")?.[0],
    ...statusOf(object),
  };
}

function statusOf(object: Json): Pick<Reconciled, "createdAt" | "unmet"> {
  const conditions = recordsOf(at(object, "status", "conditions")).map(textMapOf);
  const unmet = conditions
    .filter(({ status }) => status !== "True")
    .map(({ type = "", status, reason = "", message = "" }) => ({
      type,
      isFalse: status === "False",
      reason,
      message,
    }));
  return { createdAt: readCondition(object).createdAt, ...(conditions.length > 0 && { unmet }) };
}
