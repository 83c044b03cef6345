import { CfnResource } from "aws-cdk-lib";
import type { CfnAddon } from "aws-cdk-lib/aws-eks";
import { type Construct, DependencyGroup, type IConstruct } from "constructs";
import { CNI, CORE_ADDONS } from "../../eks/addons.ts";
import { WINDOWS_CLUSTER_POLICY } from "../../eks/roles.ts";
import { needAddon } from "./addons.ts";
import type { Link } from "./link.ts";
import { attachAwsPolicies } from "./roles.ts";
import { atSynthesis, fail, warn } from "./validate.ts";

/** Gives the cluster what nodes need that are not Auto Mode's. Those that the app declares itself are awaited instead. */
export function expectNodes(user: Construct, link: Link, coreAddons: "install" | "existing" = "install"): void {
  link.expectOtherNodes();
  if (link.traits.isOurs || !link.traits.lacksCoreAddons || coreAddons === "existing") return;
  for (const name of CORE_ADDONS.filter((one) => !link.addons.has(one))) {
    const [declared] = addonsInApp(link, name);
    if (declared) adopt(link, name, declared);
    else needAddon(link.cluster, link, name);
    atSynthesis(user, () => {
      const [, second] = addonsInApp(link, name);
      if (second) fail(user, `The cluster gets add-on ${name} twice. Declare yours before these nodes.`);
    });
  }
}

function adopt(link: Link, name: string, addon: IConstruct): void {
  link.addons.set(name, { options: {}, created: new DependencyGroup(addon) });
  if (name === CNI) link.readyForNodes.add(addon);
}

function addonsInApp({ cluster, name: clusterName }: Link, name: string): IConstruct[] {
  const names = [clusterName, Reflect.get(cluster, "clusterName")];
  return cluster.node.root.node
    .findAll()
    .filter((one): one is CfnAddon => CfnResource.isCfnResource(one) && one.cfnResourceType === "AWS::EKS::Addon")
    .filter((addon) => addon.addonName === name && names.includes(addon.clusterName));
}

/** Windows pods get their addresses from the control plane. */
export function expectWindows(user: Construct, link: Link): void {
  const { role, ipFamily } = link.traits;
  if (ipFamily === "ipv6") fail(user, "An IPv6 cluster takes no Windows nodes. Choose a Linux image.");
  link.hasWindows = true;
  const needs = `the policy ${WINDOWS_CLUSTER_POLICY} on the cluster's role, and enableWindowsIpam in its vpc-cni add-on`;
  if (role) attachAwsPolicies(role, [WINDOWS_CLUSTER_POLICY]);
  else warn(user, "windows", `Windows pods get no address without ${needs}.`);
}
