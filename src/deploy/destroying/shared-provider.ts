import { allPages } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { OIDC_PROVIDER } from "../../render/addresses.ts";

/** Whether this spec made an existing cluster's OIDC provider, and someone else's role has come to trust it. */
export async function isProviderShared(aws: Aws, design: Design, state: State): Promise<boolean> {
  const arn = design.controlPlane ? undefined : state.get(OIDC_PROVIDER)?.text("arn");
  if (!arn) return false;
  const iam = await aws.iam();
  const ours = new Set(state.texts("aws_iam_role", "arn"));
  const roles = await allPages(
    (Marker) => iam.listRoles({ Marker }),
    (page) => page.Roles,
  );
  const issuerId = arn.replace(/.*\//, "");
  return roles.some(
    ({ Arn = "", AssumeRolePolicyDocument = "" }) => !ours.has(Arn) && AssumeRolePolicyDocument.includes(issuerId),
  );
}
