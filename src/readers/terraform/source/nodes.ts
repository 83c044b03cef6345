import type { Node } from "web-tree-sitter";

export function childrenOf(node: Node | undefined): Node[] {
  return (node?.children ?? []).filter((child) => child.type !== "comment");
}
