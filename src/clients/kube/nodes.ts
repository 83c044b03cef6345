import type { Live } from "./kinds.ts";
import type { Kube } from "./kube.ts";

export function isReady(node: Live<"Node"> | undefined): boolean {
  return node?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

/** A node's provider id ends with its instance's. */
export async function nodesByInstance(kube: Kube): Promise<Map<string | undefined, Live<"Node">>> {
  return new Map((await kube.list({ kind: "Node" })).map((node) => [node.spec?.providerID?.replace(/.*\//, ""), node]));
}
