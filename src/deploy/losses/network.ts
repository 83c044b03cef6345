import { computeOf, placesOf, runsOnlyAutoMode } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import { CNI, COREDNS, KUBE_PROXY } from "../../eks/addons.ts";
import { GROUP_LABEL } from "../../eks/labels.ts";
import { destroyed, type Proposal } from "./proposal.ts";
import type { Threat } from "./threat.ts";
import { nameOfPod, nodeOf, type Pod, usersPods } from "./workloads.ts";

/** What pods lose with each add-on of the cluster's own network. */
const HARMS: Readonly<Record<string, string>> = {
  [CNI]: "could not start again, for lack of an address",
  [KUBE_PROXY]: "could no longer rely on Services",
  [COREDNS]: "could no longer resolve names",
};

export function networkThreats(proposal: Proposal): Threat[] {
  return [...deletedAddons(proposal), ...deletedNat(proposal)];
}

function deletedAddons(proposal: Proposal): Threat[] {
  if (runsOnlyAutoMode(proposal.design)) return [];
  return destroyed(proposal, "aws_eks_addon")
    .filter(({ action, label }) => action === "delete" && Object.hasOwn(HARMS, label))
    .map(({ label: name }) => ({
      path: ["addons", name],
      action: `delete the add-on ${name}`,
      harm: `${HARMS[name]}, unless something has taken its place`,
      wayForward: "Put the add-on back until its successor runs",
      dependents: (workloads) =>
        usersPods(proposal, workloads)
          .filter(({ spec }) => !spec?.hostNetwork)
          .map(nameOfPod),
    }));
}

/** Endpoints reach ECR in the cluster's own region, and no other registry. */
function deletedNat(proposal: Proposal): Threat[] {
  const { design } = proposal;
  const hasWayOut = design.network.brought || design.network.nat !== "none" || design.proxy !== undefined;
  if (hasWayOut || destroyed(proposal, "aws_nat_gateway").length === 0) return [];
  const staysPublic = (group: string | undefined): boolean =>
    design.groups.some(({ name, subnets }) => subnets === "public" && name === group) ||
    (design.compute.flatMap(placesOf).every(({ subnets }) => subnets === "public") &&
      !computeOf(design, "auto-mode")[0]?.builtIn);
  return [
    {
      path: ["network", "nat"],
      action: "delete the NAT gateways",
      harm: "could not pull their images again",
      wayForward: `Keep a gateway, or copy the images to ECR in ${design.region} first`,
      dependents: (workloads) =>
        usersPods(proposal, workloads)
          .filter((pod) => pullsFromOutside(design, pod))
          .filter((pod) => !staysPublic(nodeOf(workloads, pod)?.metadata.labels?.[GROUP_LABEL]))
          .map(nameOfPod),
    },
  ];
}

function pullsFromOutside({ region }: Design, { spec }: Pod): boolean {
  const containers = [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
  return containers.some(({ image }) => !image?.split("/")[0]?.includes(`.dkr.ecr.${region}.`));
}
