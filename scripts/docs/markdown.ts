import { readFileSync } from "node:fs";

export const GENERATED = "<!-- `npm run docs` writes this page. -->";

const MARK = "<!-- `npm run docs` writes the rest of this page. -->";

/** A page whose first part is written by hand. */
export function afterProse(path: string, generated: string): string {
  const [prose] = readFileSync(path, "utf8").split(MARK);
  return `${prose}${MARK}\n\n${generated}\n`;
}

export function table(head: readonly string[], rows: ReadonlyArray<readonly string[]>): string {
  const line = (cells: readonly string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export function fenced(language: string, text: string): string {
  return `\`\`\`${language}\n${text.trimEnd()}\n\`\`\``;
}
