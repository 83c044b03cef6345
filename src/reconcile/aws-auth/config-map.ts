import { type Kube, type Live, subjectOf } from "../../clients/kube/index.ts";
import { MADE_BY_HAWSER, madeByHawser } from "../claims.ts";
import type { AuthData } from "./rows.ts";

export const AWS_AUTH = { kind: "ConfigMap", namespace: "kube-system", name: "aws-auth" } as const;
export const AWS_AUTH_SUBJECT = subjectOf(AWS_AUTH);

/** A map that Hawser created goes again with its last row. */
export function actionOn(live: Live<"ConfigMap"> | undefined, data: AuthData): "create" | "update" | "delete" {
  if (!live) return "create";
  return Object.keys(data).length === 0 && madeByHawser(live) ? "delete" : "update";
}

/** Fails with 404 or 409 unless the map is still as it was read. Each list is one string, so no patch can merge it. */
export async function writeAwsAuth(kube: Kube, live: Live<"ConfigMap"> | undefined, data: AuthData): Promise<void> {
  const { kind, ...place } = AWS_AUTH;
  const next = { apiVersion: "v1", kind, metadata: { ...place, labels: MADE_BY_HAWSER }, ...live, data };
  const action = actionOn(live, data);
  if (action === "delete") await kube.delete(AWS_AUTH, { resourceVersion: live?.metadata.resourceVersion });
  else await (action === "create" ? kube.create(next) : kube.replace(next));
}
