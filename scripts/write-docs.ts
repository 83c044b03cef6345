import { writeFileSync } from "node:fs";
import { GENERATED_PAGES } from "./docs/pages.ts";

for (const [page, write] of Object.entries(GENERATED_PAGES)) {
  writeFileSync(page, write());
  console.log(page);
}
