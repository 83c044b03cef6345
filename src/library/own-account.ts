import type { Design } from "../design/design.ts";
import { broughtBy } from "../readers/design/brought.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { parseArn } from "../values/arn.ts";
import { mapTexts } from "../values/json.ts";

/** The account that a spec's own things are in. Undefined if it names none, or none in the account that it insists on. */
export function accountOfThings(spec: ClusterSpec, design: Design): string | undefined {
  const brought = broughtBy(design);
  const telling = spec.account
    ? [...brought.map(({ id }) => id), ...(spec.access?.admins ?? [])]
    : [...brought.filter(({ local }) => local), ...brought.filter(({ kind }) => kind === "key")].map(({ id }) => id);
  const accounts = telling.map((id) => parseArn(id)?.account ?? "");
  return accounts.find((account) => (spec.account ? account === spec.account : /^\d+$/.test(account)));
}

/** The spec as it would be in another account. Only whole ARNs change, so a script stays as it is. */
export function movedToAccount(spec: ClusterSpec, from: string, to: string): ClusterSpec {
  const move = (text: string): string =>
    parseArn(text)?.account === from && !/\s/.test(text) ? text.replace(`:${from}:`, `:${to}:`) : text;
  return { ...mapTexts(spec, move), account: spec.account && to };
}
