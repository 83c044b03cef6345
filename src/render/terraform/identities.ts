import type { Design } from "../../design/design.ts";
import type { Identity } from "../../design/identities.ts";
import { STS_AUDIENCE } from "../../eks/roles.ts";
import * as at from "../addresses.ts";
import { type Block, commented, declare } from "../hcl/tree.ts";
import { cluster } from "./references.ts";
import { roleArn, roleBlocks } from "./roles.ts";

export function identityBlocks(design: Design): Block[] {
  const provider = commented(
    "IAM fetches the issuer's thumbprint itself, so this machine need not reach the issuer.",
    declare(at.OIDC_PROVIDER, { url: cluster(design, "identity[0].oidc[0].issuer"), client_id_list: [STS_AUDIENCE] }),
  );
  return [
    ...(design.oidcProvider === "create" ? [provider] : []),
    ...design.identities.flatMap((identity) => [
      ...roleBlocks(at.identityLabel(identity), identity.role),
      ...association(design, identity),
    ]),
  ];
}

function association(design: Design, identity: Identity): Block[] {
  if (identity.via !== "pod-identity" || identity.madeBy === "addon") return [];
  const label = at.identityLabel(identity);
  return [
    declare(`aws_eks_pod_identity_association.${label}`, {
      cluster_name: cluster(design, "name"),
      namespace: identity.namespace,
      service_account: identity.name,
      role_arn: roleArn(label, identity.role),
    }),
  ];
}
