import { messageOf } from "../../values/failure.ts";
import { dialAws, proxyFor } from "../account/network.ts";
import { denialOf } from "../account/rights.ts";
import { regionIn, type Table, type View } from "../account/view.ts";
import { AwsError } from "../gateway/errors.ts";
import type { Machine } from "../model/machine.ts";
import type { World } from "../model/world.ts";
import { type NodeSettings, readUserData } from "./user-data.ts";

const RESERVED_LABEL = /(^|\.)(kubernetes|k8s)\.io\//;
const KUBELET_LABEL =
  /(^|\.)(kubelet|node)\.kubernetes\.io\/|^(beta\.)?kubernetes\.io\/(hostname|os|arch|instance-type)$|^(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)$/;

/** Runs the step, and puts the program's name before its failure, as a console does. */
export async function as<T>(program: string, step: () => T | Promise<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    throw new Error(`${program}: ${error instanceof AwsError ? `${error.code}: ` : ""}${messageOf(error)}`);
  }
}

/** The address is link-local, so a proxy would look for it on its own host. */
export function dialLinkLocal(env: Table<string>, address: string): void {
  if (proxyFor(env, address, "http"))
    throw new Error(`request to http://${address} went to the proxy: context deadline exceeded`);
}

/** All that happens on an instance before its kubelet dials the cluster. */
export async function boot(world: World, view: View, machine: Machine): Promise<NodeSettings> {
  const { instance, region } = machine;
  const family = regionIn(view, region).images[instance.imageId]?.family ?? "al2023";
  const settings = await as(family === "al2023" ? "nodeadm" : "early-boot-config", async () => {
    const found = await readUserData(world.moto, family, instance.userData);
    dialLinkLocal(found.env.bootstrap, "169.254.169.254");
    if (!found.isNamedById) await as("operation error EC2: DescribeInstances", () => lookUpName(view, machine, found));
    return found;
  });
  const refused = Object.keys(settings.labels).filter((key) => RESERVED_LABEL.test(key) && !KUBELET_LABEL.test(key));
  if (refused.length > 0)
    throw new Error(`kubelet: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [${refused}]`);
  return settings;
}

function lookUpName(view: View, machine: Machine, { env }: NodeSettings): void {
  dialAws(machine.dialer(view, env.bootstrap), "ec2");
  const denial = denialOf(view, machine.identity(view), machine.region, { action: "ec2:DescribeInstances" });
  if (denial) throw new Error(`UnauthorizedOperation: ${denial}`);
}
