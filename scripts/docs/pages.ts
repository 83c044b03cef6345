import { commandsPage } from "./commands.ts";
import { dayTwoPage } from "./day-two.ts";
import { habitsPage } from "./habits.ts";
import { rulesPage } from "./rules.ts";
import { specPage } from "./spec.ts";

export const GENERATED_PAGES: Readonly<Record<string, () => string>> = {
  "docs/commands.md": commandsPage,
  "docs/day-two.md": dayTwoPage,
  "docs/habits.md": habitsPage,
  "docs/rules.md": rulesPage,
  "docs/spec.md": specPage,
};
