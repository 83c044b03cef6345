import type { ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { ImageFamily } from "../eks/images.ts";
import { rowsIn } from "../reconcile/aws-auth/rows.ts";
import { samePrincipal } from "../values/arn.ts";
import type { Snapshot } from "./snapshot.ts";

/** For a group whose template decides the image. Its family then only tells how its role is let in, so any Windows will do. */
export function windowsFamilyOf(
  live: Snapshot,
  role: string | undefined,
  { UserData }: ResponseLaunchTemplateData = {},
): ImageFamily | undefined {
  // A Linux group may share the role.
  const mayBootWindows = !UserData || /powershell/i.test(Buffer.from(UserData, "base64").toString());
  return role && mayBootWindows && isAdmittedAsWindows(live, role) ? "windows-2022" : undefined;
}

function isAdmittedAsWindows({ entries, awsAuth }: Snapshot, role: string): boolean {
  const entry = entries.find(({ principalArn }) => principalArn === role);
  if (entry) return entry.type === "EC2_WINDOWS";
  return rowsIn(awsAuth, "mapRoles").some(
    ({ principal, groups }) => samePrincipal(principal, role) && groups.includes("eks:kube-proxy-windows"),
  );
}
