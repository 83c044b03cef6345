import { listOf, type PolicyDocument, policyOf, type Statement } from "../iam/policy.ts";

/** IAM's limits. It counts no white space, and a role's inline policies share theirs. */
export const MANAGED_POLICY_LIMIT = 6144;
export const INLINE_POLICY_LIMIT = 10_240;

export function sizeOf(policy: PolicyDocument): number {
  return JSON.stringify(policy).length;
}

/** Managed policies that together allow just what this one does. */
export function partsOf(policy: PolicyDocument): PolicyDocument[] {
  const parts: Statement[][] = [];
  for (const statement of policy.Statement.flatMap(inPieces)) {
    const roomy = parts.find((part) => fits([...part, statement]));
    if (roomy) roomy.push(statement);
    else parts.push([statement]);
  }
  return parts.map(policyOf);
}

function fits(statements: readonly Statement[]): boolean {
  return sizeOf(policyOf(statements)) <= MANAGED_POLICY_LIMIT;
}

/** Halves the longest list until each piece fits. Any one item of a list suffices, so the pieces add up to the whole. */
function inPieces(statement: Statement): Statement[] {
  if (fits([statement])) return [statement];
  const { Sid: _, ...bare } = statement;
  const lists = [
    { items: listOf(bare.Resource), with: (Resource: readonly string[]): Statement => ({ ...bare, Resource }) },
    ...Object.entries(bare.Condition ?? {}).flatMap(([operator, keys]) =>
      Object.entries(keys).map(([key, values]) => ({
        items: listOf(values).map(String),
        with: (items: readonly string[]): Statement => ({
          ...bare,
          Condition: { ...bare.Condition, [operator]: { ...keys, [key]: items } },
        }),
      })),
    ),
  ];
  const longest = lists.reduce((a, b) => (b.items.join().length > a.items.join().length ? b : a));
  if (longest.items.length < 2) return [statement];
  const half = Math.ceil(longest.items.length / 2);
  return [longest.items.slice(0, half), longest.items.slice(half)].map(longest.with).flatMap(inPieces);
}
