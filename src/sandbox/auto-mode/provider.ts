import { nameInArn } from "../../values/arn.ts";
import { hashOf } from "../../values/hash.ts";
import { mayEncryptWith } from "../account/keys.ts";
import type { Principal, Table } from "../account/view.ts";
import { iamIn, regionIn } from "../account/view.ts";
import { settingsFor } from "../machines/boot.ts";
import { COMPUTE_TYPE } from "../machines/node-object.ts";
import type { NodeSettings } from "../machines/user-data.ts";
import { Machine } from "../model/machine.ts";
import type { Round } from "../model/round.ts";
import type { Actor } from "../pods/calls.ts";
import { resolveGroups, resolveSubnets } from "../provisioning/classes.ts";
import { refusalOf } from "../provisioning/failures.ts";
import type { NodeClass } from "../provisioning/kinds.ts";
import { CAPACITY_LABEL, TYPE_LABEL, ZONE_LABEL } from "../provisioning/kinds.ts";
import type { Offer, Provider, Resolved, Wish } from "../provisioning/provider.ts";
import { failing, HOLDS } from "../provisioning/status.ts";
import { AUTO_GROUP, CLUSTER_TAG, requireCreation, requireRight } from "./role.ts";

/** How Auto Mode turns a NodeClass into instances. They have no template or user data that the account can see. */

function roleOf({ view, cluster }: Round, { spec }: NodeClass): Principal | undefined {
  const name = nameInArn(spec.role ?? "");
  return iamIn(view, cluster.region).principals.find(({ arn }) => arn.includes(":role/") && nameInArn(arn) === name);
}

function resolveRole(round: Round, nodeClass: NodeClass): Resolved {
  if (!nodeClass.spec.role)
    return { verdict: failing("NotModelledBySandbox", "The sandbox takes a NodeClass only with a role.") };
  const role = roleOf(round, nodeClass);
  const entry = [...round.cluster.entries.values()].find(({ principalId }) => role && principalId === role.id);
  const hasPolicy = [...(entry?.policies.keys() ?? [])].some((arn) => arn.endsWith("/AmazonEKSAutoNodePolicy"));
  if (!role || entry?.description.type !== "EC2" || !hasPolicy)
    return {
      verdict: failing(
        "UnauthorizedNodeRole",
        `Role ${nodeClass.spec.role} is unauthorized to join nodes to the cluster`,
      ),
    };
  return {
    verdict: HOLDS,
    status: { instanceProfile: `eks-${round.cluster.region}-${round.cluster.name}-${hashOf(role.id).slice(0, 16)}` },
  };
}

function tagsOf({ cluster }: Round, { metadata, spec }: NodeClass, pool: string): Table<string> {
  return {
    ...spec.tags,
    ...{ [CLUSTER_TAG]: cluster.name, [`kubernetes.io/cluster/${cluster.name}`]: "owned" },
    ...{ "eks:kubernetes-node-class-name": metadata.name, "eks:kubernetes-node-pool-name": pool },
  };
}

/** What a launch asks of the cluster's role, by the call that needs it. */
function launchRights(round: Round, nodeClass: NodeClass, pool: string): Table<() => void> {
  const tags = tagsOf(round, nodeClass, pool);
  const passing = {
    action: "iam:PassRole",
    resource: roleOf(round, nodeClass)?.arn,
    context: { "iam:PassedToService": "ec2.amazonaws.com" },
  };
  return {
    CreateLaunchTemplate: () => requireCreation(round, "CreateLaunchTemplate", "launch-template", tags),
    CreateFleet: () => requireCreation(round, "CreateFleet", "fleet", tags),
    RunInstances: () => {
      requireCreation(round, "RunInstances", "instance", tags);
      requireRight(round, passing);
    },
  };
}

function settingsOf({ cluster }: Round, { spec }: NodeClass, { labels, taints }: Wish): NodeSettings {
  const { httpsProxy, noProxy = [] } = spec.advancedNetworking ?? {};
  const env: Table<string> = httpsProxy ? { HTTPS_PROXY: httpsProxy, NO_PROXY: noProxy.join() } : {};
  return {
    ...settingsFor(
      cluster,
      labels,
      taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`),
    ),
    env: { bootstrap: env, kubelet: env, containerd: env },
  };
}

async function launch(round: Round, nodeClass: NodeClass, wish: Wish, offer: Offer): Promise<string> {
  const { world, view, cluster } = round;
  const { region, name, description } = cluster;
  for (const requireOne of Object.values(launchRights(round, nodeClass, wish.pool))) requireOne();
  const key = nodeClass.spec.ephemeralStorage?.kmsKeyID;
  if (key && !mayEncryptWith(view, region, key, description.roleArn ?? ""))
    throw new Error("Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state");
  const shortage = world.habits.shortageOf(region, `${offer.labels[ZONE_LABEL]}`, `${offer.labels[TYPE_LABEL]}`);
  if (shortage) throw new Error(`InsufficientInstanceCapacity: ${shortage}`);
  const id = await world.moto.change<string>("launch_managed", {
    ...{ region, cluster: name, subnet_id: offer.subnetId, instance_type: offer.labels[TYPE_LABEL] },
    role_arn: roleOf(round, nodeClass)?.arn,
    group_ids: nodeClass.status?.securityGroups?.map((group) => group.id),
    spot: offer.labels[CAPACITY_LABEL] === "spot",
    tags: tagsOf(round, nodeClass, wish.pool),
  });
  world.habits.begin("boot", region, id);
  const instance = regionIn(await world.moto.view(), region).instances[id];
  if (instance)
    world.machines.set(
      id,
      Object.assign(new Machine(id, region, instance), { settings: settingsOf(round, nodeClass, wish) }),
    );
  return id;
}

/** Auto Mode runs no instance with one CPU, and none of the three smallest sizes. */
const SUPPORTED = [
  { key: `${AUTO_GROUP}/instance-cpu`, operator: "Gt", values: ["1"] },
  { key: `${AUTO_GROUP}/instance-size`, operator: "NotIn", values: ["nano", "micro", "small"] },
  { key: `${AUTO_GROUP}/instance-hypervisor`, operator: "NotIn", values: ["xen"] },
];

export function autoProvider(actor: Actor): Provider {
  const { world, cluster } = actor;
  return {
    group: AUTO_GROUP,
    classKind: "NodeClass",
    labelsOf: ({ metadata }) => ({ [COMPUTE_TYPE]: "auto", [`${AUTO_GROUP}/nodeclass`]: metadata.name }),
    resolvers: {
      SubnetsReady: (nodeClass) => resolveSubnets(actor, nodeClass),
      SecurityGroupsReady: (nodeClass) => resolveGroups(actor, nodeClass),
      InstanceProfileReady: async (nodeClass) => resolveRole(actor, nodeClass),
    },
    // An upgrade of the cluster brings a new image, so that its nodes drift.
    imagesOf: () => [{ id: `ami-0${hashOf(cluster.description.version).slice(0, 16)}`, requirements: SUPPORTED }],
    async validate(nodeClass) {
      for (const [action, requireOne] of Object.entries(launchRights(actor, nodeClass, ""))) {
        try {
          requireOne();
        } catch (error) {
          return refusalOf(this, action, error);
        }
      }
      return HOLDS;
    },
    launch: (nodeClass, wish, offer) => launch(actor, nodeClass, wish, offer),
    end: (id) =>
      world.moto.change("end_managed", { region: cluster.region, cluster: cluster.name, instance_ids: [id] }),
    // Its controllers run in AWS's account, and their logs are not in the cluster.
    log: () => {},
  };
}
