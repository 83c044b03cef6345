import type { RoleDetail } from "@aws-sdk/client-iam";
import { allPages } from "../../clients/aws/pages.ts";
import { type Calls, isBug } from "./calls.ts";

/** Below this, three or four calls for each role are done before the account's details would be. */
const MANY_ROLES = 30;

/** IAM cuts the details into pages of its own choice, which come one after another. */
const MOST_OTHERS_FOR_EACH = 10;

/**
 * The account's roles with their policies, by ARN, where that costs far fewer calls than asking for those that are
 * wanted. Otherwise it is empty, as it is if the call fails: each role is then asked for, so nothing goes unseen.
 */
export async function detailsIfCheaper(
  { aws }: Calls,
  { wanted, inAccount }: { readonly wanted: number; readonly inAccount: number | undefined },
): Promise<ReadonlyMap<string, RoleDetail>> {
  if (wanted < MANY_ROLES || inAccount === undefined || inAccount > wanted * MOST_OTHERS_FOR_EACH) return new Map();
  const iam = await aws.iam();
  const details = await allPages(
    (Marker) => iam.getAccountAuthorizationDetails({ Filter: ["Role"], MaxItems: 1000, Marker }),
    (page) => page.RoleDetailList,
  ).catch((error: unknown) => (isBug(error) ? Promise.reject(error) : []));
  return new Map(details.flatMap((role) => (role.Arn ? [[role.Arn, role]] : [])));
}
