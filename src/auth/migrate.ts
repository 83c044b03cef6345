import type { AuthenticationMode } from "@aws-sdk/client-eks";
import { endedUpdate } from "../clients/aws/eks-update.ts";
import { waitFor } from "../clients/wait.ts";
import { type AccessMode, AUTHENTICATION_MODES } from "../eks/access.ts";
import { AWS_AUTH } from "../reconcile/aws-auth/config-map.ts";
import { HawserError } from "../values/failure.ts";
import { type ClusterAccess, entryFor, isAdmin, type MapRow, readAccess } from "./access.ts";
import { type AccessPlan, type Edit, entryEdit, saveCopy } from "./edits.ts";
import { arnInIam } from "./principals.ts";
import { entryLike } from "./translate.ts";

/** Marks an entry as a row's copy, so that a second run can finish one whose policy an interrupt kept from it. */
const MIGRATED = "hawser/migrated-from";
const MINUTES_TO_UPDATE = 30;

type Outcome = { readonly edit?: Edit; readonly note?: string; readonly obstacle?: string };

/** Gives every row an entry. aws-auth itself is never written. */
export async function planMigration(access: ClusterAccess, to: "both" | "entries"): Promise<AccessPlan> {
  if (access.mode === "entries") return { edits: [], notes: [`${access.cluster} already uses only access entries.`] };
  const outcomes = await outcomesFor(access);
  const obstacles = outcomes.flatMap(({ obstacle }) => obstacle ?? []);
  if (to === "entries" && obstacles.length > 0) {
    const cure = "Mend or remove these rows, or pass --to both to move the others and keep aws-auth in use.";
    throw new HawserError(
      "operation",
      ["These would lose their access:", ...obstacles.map((one) => `  ${one}`), cure].join("\n"),
    );
  }
  const edits = [
    ...(access.mode === "aws-auth" ? [switchOnEntries(access)] : []),
    ...outcomes.flatMap(({ edit }) => edit ?? []),
    ...(to === "entries" ? [switchOffAwsAuth(access)] : []),
  ];
  const copy: Edit = {
    description: "save a copy of aws-auth",
    make: async (options) => saveCopy(access, await access.kube.get(AWS_AUTH), options),
  };
  const notes = [...outcomes.flatMap(({ note }) => note ?? []), ...obstacles.map((one) => `Stays in aws-auth: ${one}`)];
  return { edits: edits.length > 0 ? [copy, ...edits] : [], notes };
}

async function outcomesFor(access: ClusterAccess): Promise<Outcome[]> {
  if (access.unread) throw access.unread;
  const outcomes: Outcome[] = [];
  for (const row of access.rows) outcomes.push(await outcomeFor(access, row));
  return outcomes;
}

async function outcomeFor(access: ClusterAccess, row: MapRow): Promise<Outcome> {
  const leftOut = (reason: string): Outcome => ({
    note: `Left out, as it lets nobody in: ${row.principal} (${reason}).`,
  });
  if (row.inert) return leftOut(row.inert);
  const existing = entryFor(access, row.principal);
  const unfinished = existing?.tags?.[MIGRATED] !== undefined && isAdmin(row) && existing.policies.length === 0;
  if (existing && !unfinished) return {};
  const principal = await arnInIam(access.aws, row.principal);
  if (!principal) return leftOut("it does not exist in IAM");
  // An entry made here would be in the way of the one that the owner makes.
  const [owner] = row.owners;
  const entry = owner
    ? `it belongs to ${owner}; set the access mode to both there, and apply`
    : entryLike({ ...row, principal });
  if (typeof entry === "string") return { obstacle: `${row.principal}: ${entry}.` };
  return { edit: entryEdit(access, { ...entry, tags: { [MIGRATED]: "aws-auth" } }, existing) };
}

function switchOnEntries(access: ClusterAccess): Edit {
  return { description: "switch on access entries, which cannot be undone", make: () => setMode(access, "both") };
}

function switchOffAwsAuth(access: ClusterAccess): Edit {
  const make = async (): Promise<void> => {
    // Someone may have added a row since the plan was shown, and a new entry takes a moment to be listed.
    const isCovered = async (): Promise<boolean> => {
      const outcomes = await outcomesFor(await readAccess(access.aws, access.cluster));
      return outcomes.every(({ edit, obstacle }) => !edit && !obstacle);
    };
    if (!(await waitFor(isCovered, 0.5, undefined))) {
      throw new HawserError(
        "operation",
        "A row of aws-auth still has no entry, so it stays in use. Run the command again.",
      );
    }
    await setMode(access, "entries");
  };
  return { description: "switch off aws-auth, which cannot be undone", make };
}

async function setMode({ aws, cluster: name }: ClusterAccess, mode: AccessMode): Promise<void> {
  const eks = await aws.eks();
  const authenticationMode = AUTHENTICATION_MODES[mode] as AuthenticationMode;
  const { update: started } = await eks.updateClusterConfig({ name, accessConfig: { authenticationMode } });
  const update = await endedUpdate(aws, { name, updateId: started?.id }, MINUTES_TO_UPDATE);
  if (update?.status === "Successful") return;
  const message = update
    ? `EKS did not change ${name} to ${authenticationMode}: ${update.errors?.[0]?.errorMessage ?? update.status}`
    : `EKS is still changing ${name} to ${authenticationMode}. Run the command again later.`;
  throw new HawserError("operation", message);
}
