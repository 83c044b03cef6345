import { commandsPage } from "./commands.ts";
import { specPage } from "./spec.ts";

export const GENERATED_PAGES: Readonly<Record<string, () => string>> = {
  "docs/commands.md": commandsPage,
  "docs/spec.md": specPage,
};
