import type { Design } from "../../design/design.ts";
import { waiversOf } from "../../project/waivers.ts";
import { nameInArn } from "../../values/arn.ts";
import { HawserError } from "../../values/failure.ts";
import { type Finding, findingKey } from "../../values/finding.ts";
import type { Run } from "../run.ts";

/** Healthy nodes take a minute or two, but the rules need no symptom: an early look costs only some reads. */
const FIRST_LOOK_MS = 15_000;
const SECOND_LOOK_MS = 10_000;
const LATER_LOOKS_MS = 60_000;

/** Rules whose errors do not keep a node or an add-on from becoming healthy. */
const NO_CAUSE_OF_DELAY: ReadonlySet<string> = new Set([
  "autoscaler-tags-missing",
  "cluster-tag-on-two-sgs",
  "control-plane-to-pod-blocked",
  "destroy-orphans",
  "drain-blocked",
  "efs-unreachable",
  "ip-exhaustion",
  "no-admin-access",
  "storage-class-broken",
]);

const NEEDED_BY_NODES = ["kube-system/aws-auth", "kube-system/aws-node"];

function isCause({ rule, subject, severity }: Finding, late: readonly string[]): boolean {
  if (severity !== "error") return false;
  // While nodes are awaited, an add-on with nowhere to run is only their echo.
  if (rule === "addon-cannot-schedule") return late.some((name) => subject === `add-on ${name}`);
  return !NO_CAUSE_OF_DELAY.has(rule);
}

/** Runs the live checks while something is late, so that the user reads the cause and not a time-out. */
export class Diagnostician {
  private readonly run: Run;
  private readonly design: Design;
  private readonly ignore: readonly string[];
  private readonly told = new Set<string>();
  private suspects = new Set<string>();
  private nextLook: number | undefined;

  constructor(run: Run, design: Design, ignore: readonly string[]) {
    this.run = run;
    this.design = design;
    this.ignore = waiversOf(run.project, ignore);
  }

  /**
   * `late` names the groups and add-ons that are awaited. Each error is told once, at once. This throws only when two
   * looks in a row find the same cause, since a cluster that is half built can look broken for a moment.
   */
  async consider(late: readonly string[]): Promise<void> {
    this.nextLook = late.length === 0 ? undefined : (this.nextLook ?? Date.now() + FIRST_LOOK_MS);
    if (this.nextLook === undefined || Date.now() < this.nextLook) return;
    // Only a diagnosis may stop an apply, never a read that failed.
    const findings = await this.findings(this.concerning(late)).catch(() => []);
    const causes = findings.filter((finding) => isCause(finding, late));
    // A lack of capacity may pass, so it stops nothing. It is still why the user waits.
    this.tell([...causes, ...findings.filter(({ rule }) => rule === "launch-refused")]);
    const confirmed = causes.find((finding) => this.suspects.has(findingKey(finding)));
    this.suspects = new Set(causes.map(findingKey));
    this.nextLook = Date.now() + (causes.length > 0 ? SECOND_LOOK_MS : LATER_LOOKS_MS);
    if (!confirmed) return;
    const next = "What was made is kept: mend the cause, and apply again.";
    throw new HawserError(
      "operation",
      `Stopped waiting for ${late.join(", ")}: ${confirmed.message} [${confirmed.rule}]\n${next}`,
    );
  }

  async errors(isAbout: (subject: string) => boolean): Promise<Finding[]> {
    return (await this.findings(isAbout)).filter(({ severity }) => severity === "error");
  }

  private async findings(isAbout: (subject: string) => boolean): Promise<readonly Finding[]> {
    const { diagnose } = await import("../../doctor/diagnose.ts");
    const { findings } = await diagnose(this.run.aws, this.design.name, { ignore: this.ignore, isAbout });
    return findings;
  }

  tell(findings: readonly Finding[]): void {
    for (const finding of findings) {
      if (this.told.has(findingKey(finding))) continue;
      this.told.add(findingKey(finding));
      this.run.emit({ type: "finding", finding });
    }
  }

  /** A fault of someone else's group or workload must not stop this apply. */
  private concerning(late: readonly string[]): (subject: string) => boolean {
    const { groups, identities, addons, name } = this.design;
    const ofGroups = groups
      .filter((group) => late.includes(group.name))
      .flatMap((group) => [group.name, group.awsName, nameInArn(group.role.arn)]);
    const ofControllers = identities
      .filter((identity) => identity.addon || late.includes(identity.name))
      .flatMap((identity) => [`${identity.namespace}/${identity.name}`, nameInArn(identity.role.arn)]);
    const names = new Set([
      name,
      ...ofGroups,
      ...ofControllers,
      ...addons.flatMap((addon) => [addon.name, `kube-system/${addon.name}`]),
      ...NEEDED_BY_NODES,
    ]);
    return (subject) => subject.startsWith("VPC ") || names.has(subject.slice(subject.lastIndexOf(" ") + 1));
  }
}
