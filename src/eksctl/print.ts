import { Document, isScalar, visit } from "yaml";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { SCHEMA_COMMENT } from "../spec/starter.ts";

const HEADER = `${SCHEMA_COMMENT}
# Converted from eksctl. Applying it makes a new cluster, and adopts nothing.
# Unless it says otherwise, the API has a private endpoint too, access is by
# entries, and pods cannot use their node's role.
`;

const LONGEST_INLINE_LIST = 60;

export function specText(spec: ClusterSpec): string {
  const document = new Document(spec, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar) && JSON.stringify(list).length <= LONGEST_INLINE_LIST;
    },
  });
  return HEADER + document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
