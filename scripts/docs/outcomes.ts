export const OUTCOMES = ["in place", "rolls", "successor", "refused"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Effect {
  /** Keys of the spec, with `*` for a name of the user's. Those that share a row are spelt `parent.{a,b}`. */
  readonly keys: string;
  /** The usual one first. */
  readonly outcomes: readonly Outcome[];
  readonly note: string;
}

const effect = (keys: string, outcomes: Outcome | Outcome[], note = ""): Effect => ({
  keys,
  outcomes: [outcomes].flat(),
  note,
});

const NEW_CLUSTER = "It takes a new cluster.";

/** What changing each key does to a running cluster. A test fails for any key of the schema that is missing here. */
export const EFFECTS: readonly Effect[] = [
  effect("{$schema,ignore}", "in place", "Nothing in the cluster changes."),
  effect("{name,region}", "refused", NEW_CLUSTER),
  effect("account", ["in place", "refused"], "It can only name the account that the cluster is in."),
  effect("kubernetes", ["rolls", "refused"], "One minor at a time, and never back."),
  effect("existing", "refused", "A spec neither lets go of its cluster nor takes another's."),
  effect("tags", "rolls", "Instances and volumes get their tags at launch."),
  effect("state", "in place", "The [state moves](state.md) in the approved apply."),

  effect("network.{cidr,vpc,serviceCidr}", "refused", NEW_CLUSTER),
  effect("network.zones", "refused", "EKS never changes a cluster's zones."),
  effect(
    "network.{nat,endpoints}",
    ["in place", "rolls", "refused"],
    "Behind a proxy, other endpoints roll the nodes. `nat: none` is refused while pods pull from outside the region's ECR.",
  ),
  effect(
    "network.{subnets,publicSubnets}",
    ["successor", "in place", "refused"],
    "As for a group's `subnets`. Other zones for the control plane take a new cluster.",
  ),
  effect("network.proxy.{url,noProxy,caBundle}", "rolls", "System pods restart too."),

  effect("iam.permissionsBoundary", "in place"),
  effect(
    "iam.{path,namePrefix}",
    ["refused", "successor"],
    "Every role is replaced, and another cluster role takes a new cluster. With a cluster role of your own, see each `role`.",
  ),

  effect(
    "controlPlane.{endpoint,publicCidrs,allowFrom,securityGroups}",
    ["in place", "rolls"],
    "Applied first and alone; the apply goes on only if it still gets in. Behind a proxy, `endpoint` may roll the nodes.",
  ),
  effect("controlPlane.role", "refused", NEW_CLUSTER),
  effect("controlPlane.logs.{types,retentionDays,key}", "in place", "Turning logs off deletes the log group."),
  effect(
    "controlPlane.secretsKey",
    ["in place", "refused"],
    "It can be added. To change or remove it takes a new cluster.",
  ),

  effect("access.mode", ["in place", "refused"], "Only from `aws-auth` to `both`, and from there to `entries`."),
  effect("access.{admins,principals,accounts}", ["in place", "refused"], "Refused if you would lose your own rights."),
  effect("access.principals.[].{arn,username,groups,policies}", ["in place", "refused"], "The same."),
  effect("access.principals.[].policies.[].{name,namespaces}", ["in place", "refused"], "The same."),

  effect("nodes", ["successor", "refused"], "A group's name. A group goes only if its pods have another place."),
  effect("nodes.*.type", "successor"),
  effect("nodes.*.instanceTypes", ["successor", "rolls"], "A self-managed group rolls."),
  effect("nodes.*.instanceTypes.[].{type,weight}", ["successor", "rolls"], "The same."),
  effect(
    "nodes.*.size",
    "in place",
    "The live size is set when `desired` or a fixed size changes, or a bound passes it.",
  ),
  effect("nodes.*.size.{min,desired,max}", "in place", "Self-managed nodes are drained before they go."),
  effect(
    "nodes.*.{spot,subnets}",
    ["successor", "in place"],
    "In a self-managed group they hold for new instances only.",
  ),
  effect("nodes.*.spot.{onDemandBase,onDemandPercent,strategy}", "in place", "For new instances only."),
  effect(
    "nodes.*.image",
    ["successor", "rolls"],
    "A self-managed group rolls, and so does one that moves between AMIs of yours.",
  ),
  effect("nodes.*.image.{family,id}", ["successor", "rolls"], "The same."),
  effect(
    "nodes.*.{labels,taints}",
    ["in place", "rolls"],
    "A self-managed group rolls, and so does one with an AMI of yours.",
  ),
  effect("nodes.*.{tags,sshKey,monitoring,metadataHopLimit,securityGroups,maxPods,instanceProfile}", "rolls"),
  effect("nodes.*.{preBootstrap,postBootstrap,bottlerocket}", "rolls"),
  effect("nodes.*.kubelet.{flags,config}", "rolls"),
  effect("nodes.*.disk.{size,type,iops,throughput,key}", "rolls"),
  effect("nodes.*.sshFrom", ["in place", "rolls"], "The first range, and the last to go, roll the nodes."),
  effect(
    "nodes.*.role",
    ["successor", "refused"],
    "A self-managed group with nodes needs a new name in the same edit.",
  ),
  effect("nodes.*.{policies,permissionsBoundary}", "in place"),

  effect("addons", ["in place", "refused"], "One that claims, identities or the pods' network rely on does not go."),
  effect(
    "addons.*.{version,config,beforeNodes}",
    ["in place", "rolls"],
    "EKS restarts its pods. The CNI's prefix delegation rolls nodes that EKS does not bootstrap.",
  ),

  effect("identities", ["in place", "refused"], "One that a pod or a CronJob uses does not go."),
  effect(
    "identities.*.{preset,zones,secrets,parameters,policies,statements,permissionsBoundary}",
    "in place",
    "Running pods gain or lose the rights at once.",
  ),
  effect(
    "identities.*.statements.[].{Sid,Effect,Action,NotAction,Resource,NotResource,Condition}",
    "in place",
    "The same.",
  ),
  effect(
    "identities.*.{via,role,roleName,serviceAccount}",
    ["refused", "in place"],
    "Refused while pods would lose the role or the ServiceAccount that they run with.",
  ),

  effect(
    "autoscaler",
    ["in place", "rolls"],
    "With no NAT gateway it adds an endpoint, which behind a proxy rolls the nodes.",
  ),
  effect("autoscaler.{namespace,install,image,flags}", "in place", "It restarts."),

  effect("storage", ["in place", "refused"], "A class that has claims does not go, and is not renamed."),
  effect(
    "storage.*.{type,fileSystem,driver}",
    ["refused", "in place"],
    "Refused while claims need the old file system or driver.",
  ),
  effect(
    "storage.*.key",
    ["in place", "refused"],
    "For EBS it holds for new volumes. For EFS it takes a new file system.",
  ),
  effect("storage.*.{default,expansion,throughput}", "in place", "An EBS class's `throughput` holds for new volumes."),
  effect(
    "storage.*.{reclaimPolicy,bindingMode,uid,gid,directoryPerms,basePath,volumeType,iops,fsType}",
    "in place",
    "The class is made anew. Volumes that exist are not touched.",
  ),

  effect(
    "{loadBalancer,externalDns,certManager,externalSecrets,metricsServer}",
    ["in place", "refused", "rolls"],
    "One that objects depend on does not go. With no NAT gateway it may add endpoints, which behind a proxy rolls the nodes.",
  ),
  effect("loadBalancer.{chart,repository,version,values}", "in place", "Helm upgrades its release."),
  effect("metricsServer.{chart,repository,version,values}", "in place", "The same."),
  effect("externalDns.{chart,repository,version,values,zones}", "in place", "The same."),
  effect(
    "certManager.{chart,repository,version,values,zones,email,server}",
    ["in place", "refused"],
    "The same. The ClusterIssuer does not go while an object names it.",
  ),
  effect(
    "externalSecrets.{chart,repository,version,values,namespaces}",
    "in place",
    "Helm upgrades its release, and its stores are updated.",
  ),
  effect(
    "externalSecrets.{secrets,parameters}",
    ["in place", "refused", "rolls"],
    "A store does not go while an object names it. Each may add an endpoint, as above.",
  ),
  effect("imageMirror", "in place", "The controllers restart with the other images."),

  effect(
    "{charts,manifests}",
    ["in place", "refused"],
    "One that others' objects depend on does not go. CRDs and claims stay, unless you pass `--delete-data`.",
  ),
  effect("charts.*.{chart,repository,version,values,valuesFiles}", "in place", "Helm upgrades the release."),
  effect("charts.*.{after,wait}", "in place", "Only the order and the waiting change."),
  effect(
    "manifests.*.{files,objects,namespace,force}",
    ["in place", "refused"],
    "An object that has left is deleted. A field that cannot change, or that another has set, takes `force`.",
  ),
  effect("manifests.*.{after,wait}", "in place", "Only the order and the waiting change."),
];

export function keysOf({ keys }: Effect): string[] {
  const [, parent = keys, names = ""] = /^(.*)\{(.*)\}$/.exec(keys) ?? [];
  return names.split(",").map((name) => parent + name);
}
