import { allPages } from "../../clients/aws/pages.ts";
import { type Key, Unknown, unknown } from "../../facts/index.ts";
import { parseArn } from "../../values/arn.ts";
import { type Calls, listingOf, unread } from "./calls.ts";
import { documentOf } from "./iam.ts";

/** `name` is as it was written: an ARN, an id or an alias. */
export async function readKey(calls: Calls, name: string): Promise<Key> {
  const region = parseArn(name)?.region ?? calls.aws.region;
  if (region !== calls.aws.region) return unreadKey(name, unknown(`The key is in ${region}.`));
  // AWS makes its own keys on first use, so one may not exist yet.
  if (name.includes("alias/aws/")) return { id: name, managedByAws: true, enabled: true };
  const kms = await calls.aws.kms();
  const key = await calls.lookUp("kms:DescribeKey", async () => (await kms.describeKey({ KeyId: name })).KeyMetadata);
  if (key === null) return { id: name, missing: true };
  if (key instanceof Unknown) return unreadKey(name, key);
  const KeyId = key.Arn ?? name;
  const known = { id: KeyId, aliases: [name], location: { address: KeyId }, enabled: key.KeyState === "Enabled" };
  if (key.KeyManager === "AWS") return { ...known, managedByAws: true };
  const [policy, grants] = await Promise.all([
    calls.ask("kms:GetKeyPolicy", async () => (await kms.getKeyPolicy({ KeyId, PolicyName: "default" })).Policy),
    calls.ask("kms:ListGrants", () =>
      allPages(
        (Marker) => kms.listGrants({ KeyId, Limit: 100, Marker }),
        (page) => page.Grants,
      ),
    ),
  ]);
  return { ...known, policy: documentOf(policy), grantees: listingOf(grants, (grant) => grant.GranteePrincipal ?? []) };
}

function unreadKey(id: string, why: Unknown): Key {
  return { id, policy: why, enabled: why, grantees: unread(why) };
}
