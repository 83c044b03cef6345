import { relative } from "node:path";
import { mergeKubeconfig } from "../../auth/kubeconfig.ts";
import type { ApplyResult } from "../../deploy/applying/options.ts";
import type { Plan } from "../../deploy/planning/plan-model.ts";
import { planDocument } from "../../deploy/review/document.ts";
import { kubeconfigOf, type Target } from "../../library/target.ts";
import { DEFAULT_SPEC } from "../../project/project.ts";
import { stopOnError } from "../../values/check-error.ts";
import { HawserError } from "../../values/failure.ts";
import type { AwsOptions } from "../aws-options.ts";
import { nextCommand } from "../next-command.ts";
import { openTarget } from "../open-project.ts";
import { paragraphs } from "../paragraphs.ts";
import { shellWord } from "../shell-word.ts";
import { colorsFor, confirm, note, print, requireAnswerable } from "../terminal.ts";
import { attend } from "./attend.ts";
import { formatMarkdown } from "./plan-markdown.ts";
import { formatPlan } from "./plan-text.ts";
import { formatDuration } from "./progress.ts";

export interface DeployFlags extends AwsOptions {
  readonly env?: string;
  readonly engine?: string;
  readonly yes?: boolean;
  readonly upgrade?: boolean;
  readonly allowReplace?: readonly string[];
  readonly deleteData?: boolean;
  readonly ignore?: readonly string[];
  readonly only?: "aws" | "kubernetes";
  readonly detailedExitcode?: boolean;
  readonly format?: "text" | "json" | "markdown";
  readonly verbose?: boolean;
  readonly out?: string;
  readonly savedPlan?: string;
}

const CHANGES_FOUND = 3;

export async function runPlan(file: string | undefined, flags: DeployFlags): Promise<void> {
  const [{ planProject }, { project, options }] = await Promise.all([
    import("../../deploy/plan.ts"),
    openTarget(file, flags),
  ]);
  const only = flags.only === "aws" ? "aws" : undefined;
  const plan = await attend((attended) => planProject(project, { ...flags, ...options, ...attended, only }));
  print(inFormat(plan, flags));
  stopOnError(plan.findings);
  if (flags.out)
    note(`The plan is saved. To carry it out: ${nextCommand("apply", flags.out, { ...flags, env: undefined })}`);
  if (flags.detailedExitcode && plan.changes.length > 0) process.exitCode = CHANGES_FOUND;
}

function inFormat(plan: Plan, { format, verbose }: DeployFlags): string {
  if (format === "json") return JSON.stringify(planDocument(plan), null, 2);
  return format === "markdown" ? formatMarkdown(plan, verbose) : formatPlan(plan, verbose);
}

function asker(question: string, flags: DeployFlags): (plan: Plan) => Promise<boolean> {
  return async (plan) => {
    print(`\n${formatPlan(plan, flags.verbose)}\n`);
    return plan.changes.length === 0 || confirm(question, flags);
  };
}

function declined(): HawserError {
  return new HawserError("operation", "Not approved. Nothing was changed.");
}

/** A saved plan names its spec and environment, and has been approved already. */
export async function runApply(file: string | undefined, flags: DeployFlags): Promise<void> {
  const { isSavedPlan, readSavedPlan } = await import("../../deploy/saved/plan-file.ts");
  if (file === undefined || !isSavedPlan(file)) return applySpec(file, flags);
  const { spec, environment, options } = readSavedPlan(file);
  if (spec === undefined)
    throw new HawserError("input", `A program saved ${file} from a spec of its own making, and only it can apply it.`);
  if (flags.env !== undefined && flags.env !== environment)
    throw new HawserError("input", `${file} is no plan of the environment "${flags.env}". Leave --env out.`);
  return applySpec(spec === DEFAULT_SPEC ? undefined : spec, {
    ...flags,
    only: flags.only ?? options.only,
    env: environment,
    yes: true,
    savedPlan: file,
  });
}

async function applySpec(file: string | undefined, flags: DeployFlags): Promise<void> {
  requireAnswerable(flags);
  const started = Date.now();
  const [{ applyProject }, target] = await Promise.all([import("../../deploy/apply.ts"), openTarget(file, flags)]);
  const approve = asker("Apply this plan?", flags);
  const result = await attend((attended) =>
    applyProject(target.project, { ...flags, ...target.options, ...attended, approve }),
  );
  if (!result.applied) throw declined();
  const next =
    flags.only === "aws"
      ? [nextCommand("apply --only kubernetes", file, flags)]
      : await nextCommands(target, file, flags);
  const notes = [...result.notes, ...(await unmodelledNotes(target))].map((text) => paragraphs(text, process.stdout));
  print(
    ["", formatResult(result, flags, Date.now() - started), ...notes, ["Next:", ...next].join("\n  ")]
      .join("\n\n")
      .slice(1),
  );
}

/** In the sandbox any pod is Ready once its image and its volumes are there, which shows little of the program in it. */
async function unmodelledNotes({ sandbox, project: { spec } }: Target): Promise<string[]> {
  if (!sandbox) return [];
  const status = await (await import("../../sandbox/index.ts")).sandboxStatus(sandbox.directory);
  const clusters = status.state === "running" ? status.clusters : [];
  const { unmodelled = [] } = clusters.find(({ name, region }) => name === spec.name && region === spec.region) ?? {};
  return unmodelled.length > 0
    ? [`The sandbox runs no containers, and has no stand-in for these: ${unmodelled.join(", ")}.`]
    : [];
}

function formatResult({ plan, proof }: ApplyResult, { only }: DeployFlags, elapsed: number): string {
  const { bold, green, yellow } = colorsFor(process.stdout);
  const unproved = [
    ...(proof?.compute ?? []).flatMap(({ name, doubt }) => (doubt ? `${name} is not proved. ${doubt}` : [])),
    ...(proof?.unproved ?? []).map(
      ({ serviceAccount, reason }) => `The role of ${serviceAccount} is not proved. ${reason}`,
    ),
  ].map((text) => `  ${yellow("?")} ${text}`);
  const head = only
    ? `The ${only === "aws" ? "AWS" : "Kubernetes"} half of ${plan.name} is applied`
    : `${plan.name} is ${unproved.length > 0 ? "applied, but not all of it is proved" : "ready"}`;
  const facts = [
    ...(proof?.groups ?? []).map(({ name, readyNodes }) => `Node group ${name}: ${readyNodes} Ready`),
    ...(proof?.compute ?? []).filter(({ doubt }) => !doubt).map(({ name }) => `${name}: a node can join`),
    ...(proof?.addons ?? []).map(({ name, version }) => `Add-on ${name} ${version}: ACTIVE`),
    ...(proof?.installs ?? [])
      .filter(({ isHealthy }) => isHealthy)
      .map(({ name, version }) => `${[name, version].filter(Boolean).join(" ")}: healthy`),
    ...(proof?.identities ?? []).map(
      ({ serviceAccount, roleArn }) => `${serviceAccount} has the role ${roleArn.replace(/.*\//, "")}`,
    ),
  ];
  return [
    bold(`${head} (${formatDuration(elapsed)}).`),
    ...facts.map((fact) => `  ${green("✔")} ${fact}`),
    ...(proof?.installs ?? [])
      .filter(({ isHealthy }) => !isHealthy)
      .map(({ name }) => `  ${yellow("-")} ${name} is applied, and was not awaited.`),
    ...unproved,
  ].join("\n");
}

/** The user's own kubeconfig changes only on request. The sandbox's is Hawser's to write. */
async function nextCommands(target: Target, file: string | undefined, flags: DeployFlags): Promise<string[]> {
  if (!target.sandbox) return [nextCommand("kubeconfig", file, flags), "kubectl get nodes"];
  const { kubeconfig } = target.sandbox;
  await mergeKubeconfig(kubeconfig, await kubeconfigOf(target));
  return [`eval "$(hawser sandbox env)"`, `kubectl --kubeconfig ${shellWord(relative(".", kubeconfig))} get nodes`];
}

export async function runDestroy(file: string | undefined, flags: DeployFlags): Promise<void> {
  requireAnswerable(flags);
  const [{ destroyProject }, { project, options }] = await Promise.all([
    import("../../deploy/destroy.ts"),
    openTarget(file, flags),
  ]);
  const approve = asker("Destroy all of this?", flags);
  const { plan, destroyed, notes } = await attend((attended) =>
    destroyProject(project, { ...flags, ...options, ...attended, approve }),
  );
  if (!destroyed) throw declined();
  const what = project.spec.existing ? `What this spec added to ${plan.name}` : plan.name;
  print(
    [
      plan.changes.length === 0 ? "There is nothing to destroy." : `\n${what} is destroyed.`,
      ...notes.map((text) => paragraphs(text, process.stdout)),
    ].join("\n\n"),
  );
}
