import { type CheckOptions, runChecks } from "../../checks/index.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { connectKube } from "../../clients/kube/index.ts";
import { today } from "../../clients/today.ts";
import { known } from "../../facts/index.ts";
import { type Finding, findingKey } from "../../values/finding.ts";
import type { Diagnosis } from "../diagnose.ts";
import { defaultClassRepairs } from "./default-class.ts";
import { identityRepairs } from "./identities.ts";
import { nodeRowRepairs } from "./node-rows.ts";
import type { Repair } from "./repair.ts";

export type { Repair } from "./repair.ts";

export interface RepairOptions extends Pick<CheckOptions, "ignore"> {
  /** The class to keep where several are the default. */
  readonly defaultClass?: string;
}

export interface OfferedRepair extends Repair {
  readonly cures: readonly Finding[];
}

/** Changes nothing. A repair is offered only if the rules, run on its outcome, no longer give one of the findings. */
export async function planRepairs(
  aws: Aws,
  { facts, findings }: Diagnosis,
  { ignore, defaultClass }: RepairOptions = {},
): Promise<OfferedRepair[]> {
  const { cluster } = facts;
  const [endpoint, certificateAuthority] = [known(cluster?.endpoint), known(cluster?.certificateAuthority)];
  if (findings.length === 0 || !cluster || !endpoint || !certificateAuthority) return [];
  const kube = connectKube(aws, { name: cluster.name, endpoint, certificateAuthority });
  const candidates = [
    ...(await nodeRowRepairs(kube, facts)),
    ...identityRepairs(kube, facts),
    ...(await defaultClassRepairs(kube, facts, defaultClass)),
  ];
  return candidates.flatMap((repair) => {
    const remaining = new Set(
      runChecks({ ...facts, ...repair.outcome }, { ignore, today: today() }).findings.map(findingKey),
    );
    const cures = findings.filter((finding) => !remaining.has(findingKey(finding)) && isSafeToCure(finding));
    return cures.length > 0 ? [{ ...repair, cures }] : [];
  });
}

/** Pods that may not be meant to have a role must not be given it. */
function isSafeToCure({ rule, severity }: Finding): boolean {
  return severity === "error" || rule !== "workload-identity-missing";
}
