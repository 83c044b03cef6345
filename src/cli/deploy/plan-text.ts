import type { Charge, Plan, PlanChange } from "../../deploy/planning/plan-model.ts";
import { formatFinding } from "../findings/text.ts";
import { paragraphs } from "../paragraphs.ts";
import { type Colors, colorsFor } from "../terminal.ts";
import { visibleLine } from "../visible.ts";

type Action = PlanChange["action"];

const LOOKS: Readonly<Record<Action, readonly [mark: string, color: "red" | "yellow" | "green" | "cyan"]>> = {
  replace: ["!", "red"],
  delete: ["-", "red"],
  keep: ["=", "cyan"],
  adopt: ["<", "cyan"],
  update: ["~", "yellow"],
  create: ["+", "green"],
};

export function formatPlan(plan: Plan): string {
  const colors = colorsFor(process.stdout);
  const actions = (Object.keys(LOOKS) as Action[])
    .map((action) => [action, plan.changes.filter((change) => change.action === action)] as const)
    .filter(([, changes]) => changes.length > 0);
  const counts = actions.map(([action, changes]) => `${changes.length} to ${action}`).join(", ");
  const unread = plan.unread === undefined ? "" : " in AWS. The Kubernetes half was not read";
  const summary = colors.bold(`${plan.name} in ${plan.region}: ${counts || "no changes"}${unread}.`);
  const steps = [colors.bold("Steps"), ...plan.steps.map((step, index) => `  ${index + 1}. ${step}`)].join("\n");
  return [
    ...actions.map(([action, changes]) => formatAction(action, changes, colors)),
    ...(plan.changes.length > 0 ? [steps] : []),
    ...plan.findings.filter(({ severity }) => severity === "warning").map((finding) => formatFinding(finding)),
    ...plan.notes.map((text) => paragraphs(text, process.stdout)),
    [summary, ...formatCharges(plan.charges)].join("\n"),
  ].join("\n\n");
}

function formatAction(action: Action, changes: readonly PlanChange[], colors: Colors): string {
  const [mark, color] = LOOKS[action];
  const steps = [...new Set(changes.map(({ step }) => step))];
  const lines = steps.flatMap((step) => [
    `  ${step}`,
    ...folded(changes.filter((change) => change.step === step)).flatMap(({ subject, details }) => [
      `    ${colors[color](mark)} ${visibleLine(subject)}`,
      ...details.map((detail) => colors.dim(`        ${visibleLine(detail)}`)),
    ]),
  ]);
  return [colors.bold(`To ${action}`), ...lines].join("\n");
}

/** New instances of one resource share a line, such as a subnet in each zone. Anything graver is spelt out. */
function folded(changes: readonly PlanChange[]): Array<Pick<PlanChange, "subject" | "details">> {
  const groups = new Map<string, PlanChange[]>();
  for (const change of changes) {
    const canFold = change.action === "create" && change.half === "aws" && change.step !== "Access";
    const key = canFold ? change.subject.replace(/\[.*/, "") : change.subject;
    groups.set(key, [...(groups.get(key) ?? []), change]);
  }
  return [...groups].map(([key, group]) => ({
    subject: group.length > 1 ? `${key} (${group.length})` : key,
    details: group.flatMap(({ details }) => details),
  }));
}

function formatCharges(charges: readonly Charge[]): string[] {
  if (charges.length === 0) return [];
  const dollars = (amount: number): string => `${amount < 0 ? "-" : "+"}$${Math.abs(amount).toFixed(2)}`;
  const total = charges.reduce((sum, { dollarsPerMonth }) => sum + dollarsPerMonth, 0);
  return [
    `Fixed charges: ${dollars(total)} a month (an estimate at us-east-1 prices, without nodes)`,
    ...charges.map(
      ({ item, count, dollarsPerMonth }) => `  ${dollars(dollarsPerMonth).padStart(9)}  ${Math.abs(count)} x ${item}`,
    ),
  ];
}
