import {
  type Addon,
  DeleteAddonCommand,
  DescribeAddonCommand,
  DescribeAddonVersionsCommand,
  DescribeClusterCommand,
  type EKSClient,
} from "@aws-sdk/client-eks";
import { unlessNotFound } from "../../../clients/aws/errors.ts";
import { allPages } from "../../../clients/aws/pages.ts";
import { waitFor } from "../../../clients/wait.ts";
import { defaultAmong, newestFirst, stepTowards, unpinnedVersion } from "../../../eks/addon-versions.ts";
import { CNI } from "../../../eks/addons.ts";
import { type AddonVersionProperties, HOLDER_TAG } from "../../../values/custom-resource.ts";
import { HawserError } from "../../../values/failure.ts";
import type { AccountRequest } from "./request.ts";

type Request = AccountRequest<AddonVersionProperties>;
type Named = Pick<AddonVersionProperties, "ClusterName" | "AddonName">;

const MINUTES_TO_DELETE = 4;

/** Tells an add-on's resource which version to ask for, and clears its way. */
export async function addonVersion(request: Request): Promise<{ Version: string }> {
  const { eks, properties } = request;
  const running = await describeAddon(eks, properties);
  const Version = properties.Version ?? (await chooseVersion(request, running?.addonVersion));
  if (running) await makeWay(request, running);
  return { Version };
}

async function chooseVersion({ eks, properties }: Request, running: string | undefined): Promise<string> {
  const { ClusterName: name, AddonName: addonName } = properties;
  const kubernetesVersion = (await eks.send(new DescribeClusterCommand({ name }))).cluster?.version;
  const offered = await allPages(
    (nextToken) => eks.send(new DescribeAddonVersionsCommand({ addonName, kubernetesVersion, nextToken })),
    ({ addons = [] }) => addons.flatMap(({ addonVersions = [] }) => addonVersions),
  );
  const versions = newestFirst(offered);
  const wanted = unpinnedVersion(versions, kubernetesVersion && defaultAmong(offered, kubernetesVersion), { running });
  if (!wanted)
    throw new HawserError("operation", `EKS has no add-on ${addonName} for Kubernetes ${kubernetesVersion}.`);
  // With no step in between on offer, EKS judges the jump, and the add-on's own resource tells its answer.
  return addonName === CNI && running ? (stepTowards(wanted, running, versions) ?? wanted) : wanted;
}

/** CloudFormation adopts nothing. So EKS is told to forget the add-on of the stack before, whose pods go on running. */
async function makeWay({ eks, stack, properties, signal }: Request, running: Addon): Promise<void> {
  const { AddonName, LogicalId, Holder } = properties;
  if (await stack.physicalIdOf(LogicalId)) return;
  const clusterOf = (holder: string | undefined): string | undefined => holder?.split(".")[0];
  if (!Holder || clusterOf(running.tags?.[HOLDER_TAG]) !== clusterOf(Holder)) {
    const cure = "Tell the constructs that the cluster has it, or run `aws eks delete-addon --preserve` on it.";
    throw new HawserError("operation", `The cluster has an add-on ${AddonName} that this app did not make. ${cure}`);
  }
  await deleteAddon(eks, properties, { preserve: true, signal });
}

export async function describeAddon(eks: EKSClient, { ClusterName, AddonName }: Named): Promise<Addon | undefined> {
  const describe = new DescribeAddonCommand({ clusterName: ClusterName, addonName: AddonName });
  return (await unlessNotFound(eks.send(describe)))?.addon;
}

export async function deleteAddon(
  eks: EKSClient,
  named: Named,
  { preserve, signal }: { readonly preserve: boolean; readonly signal: AbortSignal },
): Promise<void> {
  const { ClusterName: clusterName, AddonName: addonName } = named;
  if ((await describeAddon(eks, named))?.status !== "DELETING")
    await unlessNotFound(eks.send(new DeleteAddonCommand({ clusterName, addonName, preserve })));
  if (await waitFor(async () => !(await describeAddon(eks, named)), MINUTES_TO_DELETE, signal)) return;
  throw new HawserError("operation", `EKS has not deleted the add-on ${addonName} in ${MINUTES_TO_DELETE} minutes.`);
}
