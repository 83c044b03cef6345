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

/** The address of its association, unless it has none or an add-on holds it. */
export function associationOf(identity: Identity): `aws_eks_pod_identity_association.${string}` | undefined {
  if (identity.via !== "pod-identity" || identity.madeBy === "addon") return undefined;
  return `aws_eks_pod_identity_association.${at.identityLabel(identity)}`;
}

function association(design: Design, identity: Identity): Block[] {
  const address = associationOf(identity);
  if (!address) return [];
  return [
    declare(address, {
      cluster_name: cluster(design, "name"),
      namespace: identity.namespace,
      service_account: identity.name,
      role_arn: roleArn(at.identityLabel(identity), identity.role),
    }),
  ];
}
