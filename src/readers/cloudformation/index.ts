import {
  type Cluster,
  type Facts,
  itemsOf,
  known,
  type Listing,
  type Mention,
  type Subnet,
  some,
} from "../../facts/index.ts";
import { HawserError } from "../../values/failure.ts";
import { appliersIn } from "./appliers.ts";
import { CLUSTERS, clusterNameIn, declaredClusters, Scope } from "./clusters.ts";
import { clusterOfGroup, computeFacts, scalingGroupsIn } from "./compute.ts";
import { accountFacts, identityFacts } from "./identity.ts";
import { kubernetesFacts } from "./kubernetes.ts";
import { Model, NOT_IN_TEMPLATES } from "./model.ts";
import { networkFacts } from "./network.ts";
import { clusterSecurityGroup, securityGroupsIn } from "./security-groups.ts";
import { deploymentsOf } from "./stacks.ts";
import { stepsIn } from "./steps.ts";
import type { SourceFile } from "./template.ts";

export { isTemplate, type SourceFile } from "./template.ts";

/**
 * Reads templates that are deployed together, into the facts of each cluster that they make or add to. For a cloud
 * assembly give its `manifest.json` too, which tells each stack's name, account and region. `region` is for the
 * stacks that state none.
 */
export function readCloudFormation(files: readonly SourceFile[], region?: string): Facts[] {
  try {
    return deploymentsOf(files, region).flatMap((deployment) => factsOf(new Model(deployment)));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new HawserError(
      "input",
      `${files.map(({ file }) => file).join(", ")}: A template is nested too deeply to be read.`,
    );
  }
}

function factsOf(model: Model): Facts[] {
  const declared = declaredClusters(model);
  const groups = scalingGroupsIn(model).map((each) => ({ ...each, clusterName: clusterOfGroup(each, declared) }));
  const named = [...model.items.map(clusterNameIn), ...groups.map(({ clusterName }) => clusterName)];
  const others = [...new Set(named)].flatMap((name) =>
    name === undefined || declared.some((cluster) => cluster.name === name) ? [] : [{ id: name, name }],
  );
  const { region, account } = model.deployment.stacks[0] ?? {};
  const shared = { region, account, ...accountFacts(model), ...networkFacts(model) };
  const mentions = mentionsIn(model);
  const securityGroups = [
    ...securityGroupsIn(model),
    ...model.ofType(...CLUSTERS).map((cluster) => clusterSecurityGroup(model, cluster)),
  ];
  return [...declared, ...others].map((cluster: Cluster) => {
    const scope = new Scope(model, cluster);
    const kubernetes = kubernetesFacts(scope);
    const selfManaged = groups.filter(({ clusterName }) => clusterName === cluster.name);
    return {
      ...shared,
      cluster,
      subnets: subnetsAround(scope, shared),
      securityGroups: some(securityGroups, NOT_IN_TEMPLATES),
      ...computeFacts(
        scope,
        selfManaged.map(({ group }) => group),
      ),
      ...identityFacts(scope),
      ...kubernetes,
      mentions: mentionsBeside(mentions, kubernetes),
      appliers: some(appliersIn(scope), NOT_IN_TEMPLATES),
      steps: some(
        stepsIn(
          scope,
          selfManaged.map(({ item }) => item),
        ),
        NOT_IN_TEMPLATES,
      ),
    };
  });
}

/** All subnets of the cluster's VPC are in sight only if the templates make that VPC. */
function subnetsAround({ model, cluster }: Scope, { subnets, vpcs }: Facts): Listing<Subnet> {
  const vpc = itemsOf(subnets).find(({ id }) => known(cluster.subnets)?.includes(id))?.vpc;
  return model.listing(itemsOf(subnets), itemsOf(vpcs).some(({ id }) => id === vpc) || NOT_IN_TEMPLATES);
}

/** The ARNs and ECR hosts that the resources of clusters and their Kubernetes objects spell out. */
function mentionsIn(model: Model): Mention[] {
  const form = /arn:aws[a-z-]*:eks:[a-z0-9-]*:\w*:[\w/-]+|\d{12}\.dkr\.ecr\.[a-z0-9-]+\.amazonaws\.com(\.cn)?/g;
  return model.items
    .filter((item) => clusterNameIn(item) !== undefined)
    .flatMap(({ properties, resource }) =>
      [...new Set(JSON.stringify(properties).match(form))].map((text) => ({ text, location: resource.location })),
    );
}

/** A workload's images are judged with the workload. */
function mentionsBeside(mentions: readonly Mention[], { workloads }: Facts): Listing<Mention> {
  const isImage = ({ text, location }: Mention): boolean =>
    itemsOf(workloads).some((each) => each.location === location && known(each.images)?.join(" ").includes(text));
  return some(
    mentions.filter((mention) => !isImage(mention)),
    NOT_IN_TEMPLATES,
  );
}
