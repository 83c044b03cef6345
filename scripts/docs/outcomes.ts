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
const BACK_TO_DEFAULT = "Once removed from the spec, each goes back to its default.";

/** The rows that the pools of Karpenter and of Auto Mode share. */
function poolEffects(key: string): Effect[] {
  const pool = `${key}.pools.*`;
  return [
    effect(
      `${key}.pools`,
      ["successor", "refused"],
      "A pool's name. Its nodes are drained once their successors are Ready, and only if their pods have another place.",
    ),
    effect(
      `${pool}.{instanceTypes,spot,subnets,labels,taints,tags,securityGroups,requirements}`,
      "rolls",
      "The pool is changed in place. Nodes that no longer match it are replaced within its budgets.",
    ),
    effect(`${pool}.requirements.[].{key,operator,values,minValues}`, "rolls", "The same."),
    effect(`${pool}.disruption.{expireAfter,terminationGracePeriod}`, "rolls", "The same."),
    effect(`${pool}.{limits,weight}`, "in place", "A lower limit ends no node."),
    effect(`${pool}.disruption.{consolidationPolicy,consolidateAfter,budgets}`, "in place"),
    effect(`${pool}.disruption.budgets.[].{nodes,reasons,schedule,duration}`, "in place"),
  ];
}

/** What changing each key does to a running cluster. A test fails for any key of the schema that is missing here. */
export const EFFECTS: readonly Effect[] = [
  effect("{$schema,ignore}", "in place", "Nothing in the cluster changes."),
  effect("{name,region}", "refused", NEW_CLUSTER),
  effect("account", ["in place", "refused"], "It can only name the account that the cluster is in."),
  effect("kubernetes", ["rolls", "refused"], "One minor at a time, and never back."),
  effect("existing", "refused", "A spec neither lets go of its cluster nor takes another's."),
  effect(
    "imported",
    ["in place", "refused"],
    "Without it the spec gains the core add-ons, and a group if it lists none.",
  ),
  effect("ignoreTags", "in place", "A tag that is no longer ignored is removed."),
  effect("tags", "rolls", "Instances and volumes get their tags at launch."),
  effect("state", "in place", "The [state moves](state.md) in the approved apply."),

  effect("network.{cidr,vpc,serviceCidr,ipFamily}", "refused", NEW_CLUSTER),
  effect("network.subnetTags.{private,public}", "in place"),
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
  effect("controlPlane.tags", "in place"),
  effect(
    "controlPlane.logs.{types,group,retentionDays,key}",
    "in place",
    "Turning logs off, or `group: existing`, deletes the log group that Hawser made.",
  ),
  effect(
    "controlPlane.secretsKey",
    ["in place", "refused"],
    "It can be added. To change or remove it takes a new cluster.",
  ),

  effect("controlPlane.{deletionProtection,support,zonalShift,tier}", "in place", BACK_TO_DEFAULT),
  effect("access.mode", ["in place", "refused"], "Only from `aws-auth` to `both`, and from there to `entries`."),
  effect("access.creator", "in place", "It counts only at creation. The entry that EKS has made stays."),
  effect("access.{admins,principals,accounts}", ["in place", "refused"], "Refused if you would lose your own rights."),
  effect("access.principals.[].{arn,via,username,groups,policies}", ["in place", "refused"], "The same."),
  effect("access.principals.[].policies.[].{name,namespaces}", ["in place", "refused"], "The same."),

  effect("nodes", ["successor", "refused"], "A group's name. A group goes only if its pods have another place."),
  effect("nodes.*.{type,sshGroups}", "successor"),
  effect(
    "nodes.*.awsName",
    ["in place", "successor", "refused"],
    "It tells an import which group is meant. A self-managed group with nodes needs a new key in the same edit.",
  ),
  effect("nodes.*.kubernetes", ["rolls", "refused"], "EKS takes no managed group back to an older version."),
  effect("nodes.*.launchTemplate", ["successor", "rolls"], "A self-managed group rolls."),
  effect("nodes.*.launchTemplate.{id,version,sets}", ["successor", "rolls"], "Another version rolls the nodes."),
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
    "A self-managed group rolls, and so does one that moves between AMIs of yours. Between Linux and Windows, a group is replaced.",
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
  effect("nodes.*.{rollSize,repair}", "in place", BACK_TO_DEFAULT),
  effect("nodes.*.repair.{maxUnhealthy,maxParallel,overrides}", "in place"),
  effect("nodes.*.repair.overrides.[].{condition,reason,afterMinutes,action}", "in place"),

  effect(
    "karpenter",
    ["in place", "successor", "refused"],
    "It can be added. When it goes, its nodes are drained once their successors are Ready. Refused while pods would have no place.",
  ),
  effect("karpenter.{chart,repository,version,values}", "in place", "Helm upgrades its release."),
  effect("karpenter.role", "rolls", "Its nodes join with it."),
  effect("karpenter.{policies,permissionsBoundary}", "in place"),
  ...poolEffects("karpenter"),
  effect(
    "karpenter.pools.*.{image,monitoring,metadataHopLimit,maxPods,preBootstrap,postBootstrap,bottlerocket}",
    "rolls",
    "Within the pool's budgets.",
  ),
  effect("karpenter.pools.*.image.{family,id}", "rolls", "The same."),
  effect("karpenter.pools.*.kubelet.{flags,config}", "rolls", "The same."),
  effect("karpenter.pools.*.disk.{size,type,iops,throughput,key}", "rolls", "The same."),

  effect(
    "autoMode",
    ["in place", "successor", "refused"],
    "It can be switched on. When it goes, its nodes are drained once their successors are Ready. Refused while pods would have no place, or volumes or balancers depend on it.",
  ),
  effect("autoMode.builtInPools", ["in place", "successor", "refused"], "One goes as a pool of your own does."),
  effect("autoMode.role", ["refused", "rolls"], "With built-in pools, it takes a new cluster."),
  effect("autoMode.{policies,permissionsBoundary}", "in place"),
  effect("autoMode.ingressClass", ["in place", "refused"], "A class that Ingresses use does not go."),
  ...poolEffects("autoMode"),
  effect("autoMode.pools.*.disk.{size,iops,throughput,key}", "rolls", "Within the pool's budgets."),

  effect(
    "fargate",
    ["successor", "refused"],
    "A profile's name. One comes only if Fargate can run the pods that it selects, and goes only if its pods have another place.",
  ),
  effect(
    "fargate.*.{selectors,subnets,role}",
    ["successor", "refused"],
    "The new profile is made first, and the old one's pods restart.",
  ),
  effect("fargate.*.selectors.[].{namespace,labels}", ["successor", "refused"], "The same."),
  effect("fargate.*.awsName", "in place", "It tells an import which profile is meant."),
  effect("fargate.*.{tags,policies,permissionsBoundary}", "in place"),

  effect("hybrid.{nodeCidrs,podCidrs}", ["in place", "rolls"], "Behind a proxy, other ranges roll the nodes."),
  effect("hybrid.{via,policies,permissionsBoundary}", "in place"),
  effect("hybrid.role", "in place", "Hosts must join anew."),
  effect("hybrid.rolesAnywhere.{trustAnchor,profile}", "in place", "The same."),

  effect("addons", ["in place", "refused"], "One that claims, identities or the pods' network rely on does not go."),
  effect(
    "addons.*.{version,config,identity,beforeNodes}",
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
    "storage.*.{type,fileSystem,mountTargets,driver}",
    ["refused", "in place"],
    "Refused while claims need the old file system or driver.",
  ),
  effect(
    "storage.*.key",
    ["in place", "refused"],
    "For EBS it holds for new volumes. For EFS it takes a new file system.",
  ),
  effect(
    "storage.*.{default,expansion,throughput,backups}",
    "in place",
    "An EBS class's `throughput` holds for new volumes.",
  ),
  effect(
    "storage.*.{reclaimPolicy,bindingMode,uid,gid,directoryPerms,basePath,tls,encrypted,volumeType,iops,fsType}",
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
  effect("capabilities.{ack,kro}", "in place", "When one goes, what it made stays."),
  ...["ack", "kro", "argocd"].flatMap((name) => [
    effect(`capabilities.${name}.{role,policies,statements,permissionsBoundary,access,tags}`, "in place"),
    effect(
      `capabilities.${name}.statements.[].{Sid,Effect,Action,NotAction,Resource,NotResource,Condition}`,
      "in place",
    ),
    effect(`capabilities.${name}.access.[].{name,namespaces}`, "in place"),
  ]),
  effect("capabilities.argocd.endpoints", "in place"),
  ...["admins", "editors", "viewers"].map((who) => effect(`capabilities.argocd.${who}.{users,groups}`, "in place")),
  effect(
    "capabilities.argocd.{identityCenter,identityCenterRegion,namespace}",
    "in place",
    "EKS cannot edit these, so the capability is deleted and made anew. Its Applications stay.",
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
  effect(
    "terraform",
    ["in place", "refused"],
    "Its removal deletes all that it made, and needs `--allow-replace terraform`.",
  ),
  effect(
    "terraform.{source,variables}",
    "in place",
    "As the engine plans it. What it replaces or deletes leads the plan.",
  ),
  effect("manifests.*.{after,wait}", "in place", "Only the order and the waiting change."),
];

export function keysOf({ keys }: Effect): string[] {
  const [, parent = keys, names = ""] = /^(.*)\{(.*)\}$/.exec(keys) ?? [];
  return names.split(",").map((name) => parent + name);
}
