import * as z from "zod";
import { orderFields } from "./charts.ts";
import { dnsLabel, freeForm, line, listOf } from "./scalars.ts";

export const manifests = z.strictObject({
  files: listOf(line, 1, 1000).optional().describe("YAML or JSON files, or folders, which are read to any depth."),
  objects: listOf(freeForm, 1, 1000)
    .optional()
    .describe("Objects of any kind. A value in one may be `{ $output: NAME }` or `{ $env: NAME }`."),
  namespace: dnsLabel.optional().describe("For the objects that name none. Default: default."),
  force: z
    .boolean()
    .optional()
    .describe("Take over fields that others have set, and replace what cannot change in place. Default: false."),
  ...orderFields,
});
