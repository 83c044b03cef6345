import { RULES, type Rule } from "../../src/checks/index.ts";

const INTRODUCTION = `# Rules

<!-- Written from src/checks/rules by \`npm run docs\`. -->

[\`check\`](check.md), [\`doctor\`](doctor.md), \`plan\` and \`apply\` run these rules, and \`hawser explain RULE\` prints one.
They follow the documentation and source of EKS and its add-ons. None has been tried on a real AWS account.`;

export function rulesPage(): string {
  const rows = RULES.map(({ id, summary }) => `| [${id}](#${id}) | ${plain(summary)} |`);
  const table = ["| Rule | Fault |", "| --- | --- |", ...rows].join("\n");
  return `${[INTRODUCTION, table, ...RULES.map(entryOf)].join("\n\n")}\n`;
}

function entryOf({ id, summary, symptom, cause, fix, hides = [] }: Rule): string {
  const echoes = hides.map((echo) => `[${echo}](#${echo})`).join(", ");
  return [
    `## ${id}\n\n${plain(summary)}.\n`,
    `- **Symptom:** ${plain(symptom)}`,
    `- **Cause:** ${plain(cause)}`,
    `- **Fix:** ${plain(fix)}`,
    ...(echoes ? [`- **Hides,** for the same subject: ${echoes}`] : []),
  ].join("\n");
}

/** The rules' texts are written for a terminal, and hold no Markdown. */
function plain(text: string): string {
  return text.replaceAll(/[*<|]/g, "\\$&");
}
