import { type Result, reportOn, resultsOf, type Subject } from "../../checks/index.ts";
import { today } from "../../clients/today.ts";
import { computeOf, nodeRolesOf } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import type { Facts } from "../../facts/facts.ts";
import { waiversOf } from "../../project/waivers.ts";
import { nameInArn } from "../../values/arn.ts";
import { HawserError, messageOf } from "../../values/failure.ts";
import { type Finding, findingKey } from "../../values/finding.ts";
import type { Run } from "../run.ts";

/** Healthy nodes take a minute or two, but the rules need no symptom: an early look costs only some reads. */
const FIRST_LOOK_MS = 15_000;
const SECOND_LOOK_MS = 10_000;
const LATER_LOOKS_MS = 60_000;

const NEEDED_BY_NODES = ["kube-system/aws-auth", "kube-system/aws-node"];

/** One look at the live cluster. */
export interface Examination {
  /** Absent if the look failed. */
  readonly facts?: Facts;
  readonly results: readonly Result[];
  /** Why each thing that could not be read could not, as sentences. */
  readonly unseen: readonly string[];
}

function isCause({ rule: { delays }, verdict: { outcome, subject } }: Result, late: readonly string[]): boolean {
  return outcome === "error" && (delays === "anything" || (delays === "its subject" && isLate(subject, late)));
}

function isLate({ kind, name }: Subject, late: readonly string[]): boolean {
  return (kind === "add-on" || kind === "node group") && late.includes(name);
}

/** Runs the live checks while something is late, so that the user reads the cause and not a time-out. */
export class Diagnostician {
  private readonly run: Run;
  private readonly design: Design;
  private readonly ignore: readonly string[];
  private readonly told = new Set<string>();
  private suspects = new Set<string>();
  private hasAdmitted = false;
  private nextLook: number | undefined;

  constructor(run: Run, design: Design, ignore: readonly string[]) {
    this.run = run;
    this.design = design;
    this.ignore = waiversOf(run.project, ignore);
  }

  /**
   * `late` names the groups, add-ons and installs that are awaited. A cause is told, and thrown, only when two looks in a
   * row find it: one look's reads are seconds apart, and a cluster that is being built changes between them.
   */
  async consider(late: readonly string[]): Promise<void> {
    this.nextLook = late.length === 0 ? undefined : (this.nextLook ?? Date.now() + FIRST_LOOK_MS);
    if (this.nextLook === undefined || Date.now() < this.nextLook) return;
    // Installs are awaited side by side, and one look is enough for all that ask meanwhile.
    this.nextLook = Number.POSITIVE_INFINITY;
    const { results, unseen } = await this.examine();
    const isOurs = this.concerning(late);
    const ours = results.filter(({ verdict }) => isOurs(verdict.subject));
    const causes = reportOn(ours.filter((result) => isCause(result, late))).findings;
    const confirmed = causes.filter((finding) => this.suspects.has(findingKey(finding)));
    // A lack of capacity may pass, so it stops nothing. It is still why the user waits.
    this.tell([...confirmed, ...reportOn(ours.filter(({ rule }) => rule.id === "launch-refused")).findings]);
    if (causes.length === 0) this.admit(unseen, late);
    this.suspects = new Set(causes.map(findingKey));
    this.nextLook = Date.now() + (causes.length > 0 ? SECOND_LOOK_MS : LATER_LOOKS_MS);
    const [cause] = confirmed;
    if (!cause) return;
    const next = "What was made is kept: mend the cause, and apply again.";
    throw new HawserError(
      "operation",
      `Stopped waiting for ${late.join(", ")}: ${cause.message} [${cause.rule}]\n${next}`,
    );
  }

  /** Only a diagnosis may stop an apply, so a look that fails, even by a bug, has only seen nothing. */
  async examine(): Promise<Examination> {
    try {
      const { factsOfLiveCluster } = await import("../../readers/live/index.ts");
      const { facts: live, unseen } = await factsOfLiveCluster(this.run.aws, this.design.name);
      // Add-ons that need nodes are made only once those have joined, so their absence is no cause.
      const facts = { ...live, addonsToCome: this.design.addons.map(({ name }) => name) };
      return { facts, results: resultsOf(facts, { ignore: this.ignore, today: today() }), unseen };
    } catch (error) {
      return { results: [], unseen: [`The live checks failed: ${messageOf(error).replace(/\.$/, "")}.`] };
    }
  }

  tell(findings: readonly Finding[]): void {
    for (const finding of findings) {
      if (this.told.has(findingKey(finding))) continue;
      this.told.add(findingKey(finding));
      this.run.emit({ type: "finding", finding });
    }
  }

  /** Silence would say that no cause was there to find. */
  private admit(unseen: readonly string[], late: readonly string[]): void {
    if (unseen.length === 0 || this.hasAdmitted || this.run.signal?.aborted) return;
    this.hasAdmitted = true;
    const message = `Still waiting for ${late.join(", ")}, and not every cause could be looked for. ${unseen.join(" ")}`;
    this.run.emit({ type: "note", message });
  }

  /** A fault of someone else's group or workload must not stop this apply. */
  private concerning(late: readonly string[]): (subject: Subject) => boolean {
    const { groups, identities, addons, name } = this.design;
    const ofGroups = groups
      .filter((group) => late.includes(group.name))
      .flatMap((group) => [group.name, group.awsName, nameInArn(group.role.arn)]);
    const ofControllers = identities
      .filter((identity) => identity.addon || late.some((name) => name === identity.install))
      .flatMap((identity) => [`${identity.namespace}/${identity.name}`, nameInArn(identity.role.arn)]);
    // Whatever is late may be waiting for one of their nodes.
    const ofOtherCompute = computeOf(this.design, "karpenter", "auto-mode", "fargate").flatMap((compute) => [
      ...nodeRolesOf(compute).map(({ role }) => nameInArn(role.arn)),
      ...(compute.kind === "fargate" ? [] : compute.pools.map((pool) => pool.name)),
      ...(compute.kind === "auto-mode" ? (compute.builtIn?.pools ?? []) : []),
    ]);
    const names = new Set([
      ...ofOtherCompute,
      name,
      ...ofGroups,
      ...ofControllers,
      ...addons.flatMap((addon) => [addon.name, `kube-system/${addon.name}`]),
      ...NEEDED_BY_NODES,
    ]);
    return (subject) => subject.kind === "VPC" || names.has(subject.name);
  }
}
