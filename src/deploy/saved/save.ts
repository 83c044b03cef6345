import { randomUUID } from "node:crypto";
import { relative, sep } from "node:path";
import { clusterKey, readLock } from "../../project/lock-file.ts";
import { secretsOf } from "../../project/secrets.ts";
import { concealer } from "../../values/conceal.ts";
import type { PlanOptions } from "../planning/options.ts";
import type { PlanChange } from "../planning/plan-model.ts";
import type { Prepared } from "../planning/prepare.ts";
import type { Run } from "../run.ts";
import { SAVED_FORMAT, type SavedPlan } from "./plan-file.ts";
import { digestOf, sealsOf } from "./seals.ts";

/** It says whether the spec names the caller, and the role that plans need not be the one that applies. */
const FOLLOWS_CALLER = "bootstrap_cluster_creator_admin_permissions";

/** With `earlier`, it is sealed as that one was, so that the two can be compared. */
export async function savedFormOf(
  run: Run,
  prepared: Prepared,
  { allowReplace, deleteData, ignore, only }: PlanOptions,
  earlier?: SavedPlan,
): Promise<SavedPlan> {
  const { project, aws } = run;
  const { file } = project.locate([]);
  const conceal = concealer(secretsOf(project));
  const changes = prepared.changes.kubernetes;
  const salt = earlier?.salt ?? randomUUID();
  const objects = (earlier?.kubernetes ?? changes).map(({ object }) => object);
  return {
    hawserPlan: SAVED_FORMAT,
    spec: file && relative(".", file).split(sep).join("/"),
    environment: project.environment,
    cluster: clusterKey(project.spec),
    account: (await aws.caller()).account,
    options: { allowReplace: allowReplace?.slice(), deleteData, ignore: ignore?.slice(), only },
    locks: { held: readLock(project), planned: prepared.lock },
    aws: prepared.plan.changes
      .filter(({ half }) => half === "aws")
      .map((change) => ({ action: change.action, subject: conceal(change.subject), digest: digestOfChange(change) })),
    kubernetes: changes.map(({ action, subject, install, drift, object: { apiVersion, kind, namespace, name } }) => ({
      ...{ action, subject, install, drift },
      object: { apiVersion, kind, namespace, name },
    })),
    salt,
    seals: await sealsOf(run, prepared, objects, salt),
  };
}

function digestOfChange({ fields, details }: PlanChange): string {
  return digestOf(fields?.filter(({ name }) => !name.endsWith(FOLLOWS_CALLER)) ?? details);
}
