import * as z from "zod";
import { freeForm, judged, line, matching, whole } from "./scalars.ts";

/** Helm allows a release's name 53 characters. */
export const releaseName = matching(
  /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\/[a-z0-9]([a-z0-9-]{0,51}[a-z0-9])?$/,
  "a release",
  "Write namespace/name in lower case, such as shop/web. The name may have 53 characters.",
);

const repository = judged((text) => {
  if (/^\w+:\/\/[^/]*@/.test(text)) return "holds credentials. Give them to `helm repo add` or `helm registry login`.";
  return /^(https?|oci|s3|gs):\/\/[^\s/]\S*$/.test(text)
    ? undefined
    : "is not a repository's address. One looks like https://charts.example.com.";
});

const version = matching(
  /^[\^~<>=! ]*v?[\dxX*][\w.+*\-^~<>=!|, ]*$/,
  "a version or a range",
  'Write one like 1.4.2 or "^1.4".',
);

/** What the user's charts and Hawser's controllers have in common. */
export const chartFields = {
  chart: line.optional().describe("Another chart than upstream's, named as under `charts`."),
  repository: repository.optional().describe("The repository or registry that has `chart`."),
  version: version.optional().describe("A version or a range. Default: one that suits the cluster's."),
  values: freeForm.optional().describe("The chart's values. Each may be `{ $output: NAME }` or `{ $env: NAME }`."),
};

/** What charts and manifests have in common. */
export const orderFields = {
  after: z.array(line).optional().describe("The charts and manifests that must be healthy first, by their keys."),
  wait: z
    .union([z.boolean(), whole(1, 120)])
    .optional()
    .describe("The minutes that it may take to be healthy, or `false` not to wait. Default: 10."),
};

export const chart = z.strictObject({
  ...chartFields,
  chart: line.describe("A folder or an archive, such as `./web`; an `oci://` address; or a name in `repository`."),
  version: version.optional().describe("A version or a range. Default: the newest. The lock keeps what it stood for."),
  valuesFiles: z.array(line).optional().describe("Files of values. A later one wins, and `values` wins over all."),
  ...orderFields,
});
