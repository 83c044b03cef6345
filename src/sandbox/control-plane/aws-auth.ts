import type { ConfigMap } from "kubernetes-types/core/v1.d.ts";
import { parse, stringify } from "yaml";
import * as z from "zod";
import { type KubeClient, tolerate } from "./kube-client.ts";

const MAPS = "/api/v1/namespaces/kube-system/configmaps";

const Row = z.looseObject({
  rolearn: z.string().nullish(),
  userarn: z.string().nullish(),
  username: z.string().nullish(),
  groups: z.array(z.string()).nullish(),
});

export type AuthRow = z.infer<typeof Row>;

/** `undefined` for a value that does not parse. The authenticator then drops all of it. */
function listIn<T>(text: string | undefined, item: z.ZodType<T>): T[] | undefined {
  try {
    return z.array(item).parse(parse(text ?? "", { logLevel: "error" }) ?? []);
  } catch {
    return undefined;
  }
}

function readMap(admin: KubeClient): Promise<ConfigMap | undefined> {
  return admin.request<ConfigMap>("GET", `${MAPS}/aws-auth`).catch(tolerate(404));
}

export async function readAwsAuth(
  admin: KubeClient,
): Promise<{ roles: AuthRow[]; users: AuthRow[]; accounts: string[] }> {
  const data = (await readMap(admin))?.data ?? {};
  return {
    roles: listIn(data.mapRoles, Row) ?? [],
    users: listIn(data.mapUsers, Row) ?? [],
    accounts: listIn(data.mapAccounts, z.coerce.string()) ?? [],
  };
}

/** Edits the role rows as EKS does for a managed group, which loses comments. Returns false if they do not parse. */
export async function editRoleRows(admin: KubeClient, edit: (rows: AuthRow[]) => AuthRow[]): Promise<boolean> {
  for (;;) {
    const map = await readMap(admin);
    const rows = listIn(map?.data?.mapRoles, Row);
    if (!rows) return false;
    const mapRoles = stringify(edit(rows));
    if (mapRoles === stringify(rows)) return true;
    const write = map
      ? admin.request("PUT", `${MAPS}/aws-auth`, { ...map, data: { ...map.data, mapRoles } })
      : admin.request("POST", MAPS, { metadata: { name: "aws-auth" }, data: { mapRoles } });
    if (await write.catch(tolerate(409))) return true;
  }
}
