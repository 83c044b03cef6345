import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { claimsFor, mergeRows } from "../../src/reconcile/aws-auth/merge.ts";
import { rowsIn } from "../../src/reconcile/aws-auth/rows.ts";

const role = (name: string) => `arn:aws:iam::111122223333:role/${name}`;
const row = (name: string, ...groups: string[]) => ({ arn: role(name), username: name, groups });

function merge(data, rows, { own = [], others = [], prune = true }: any = {}) {
  return mergeRows(data, { wanted: claimsFor({ roles: [], users: [], accounts: [], ...rows }), own, others, prune });
}

const FOREIGN = `# Ask the platform team first.
- rolearn: ${role("theirs")} # on call
  username: theirs
  groups:
    - system:masters
  note: kept
`;

test("a foreign row keeps its text, and the map is as it was once Hawser's rows leave", () => {
  const before = { mapRoles: FOREIGN, other: "x" };
  const added = merge(before, { roles: [row("ours", "dev")], accounts: ["012345678901"] });
  expect(added.data.mapRoles).toBe(`${FOREIGN}- rolearn: ${role("ours")}\n  username: ours\n  groups:\n    - dev\n`);
  expect(added.data.mapAccounts).toBe('- "012345678901"\n');
  expect(merge(added.data, {}, { own: added.claims }).data).toEqual(before);
});

test("a role's path is stripped, a user's is kept, and one role gets one row", () => {
  const user = "arn:aws:iam::111122223333:user/team/kim";
  const { data } = merge(
    {},
    { roles: [{ ...row("a", "x"), arn: role("team/a") }, row("a", "y")], users: [{ ...row("kim"), arn: user }] },
  );
  expect(parse(data.mapRoles)).toEqual([{ rolearn: role("a"), username: "a", groups: ["x", "y"] }]);
  expect(parse(data.mapUsers)).toEqual([{ userarn: user, username: "kim" }]);
});

test("a foreign row that is already right is not claimed", () => {
  expect(merge({ mapRoles: FOREIGN }, { roles: [row("theirs", "system:masters")] })).toEqual({
    data: { mapRoles: FOREIGN },
    claims: [],
    details: [],
  });
});

test("a foreign row that must be overwritten is restored", () => {
  const taken = merge({ mapRoles: FOREIGN }, { roles: [row("theirs", "viewers")] });
  expect(rowsIn(taken.data, "mapRoles")[0].groups).toEqual(["viewers"]);
  expect(merge(taken.data, {}, { own: taken.claims }).data.mapRoles).toBe(FOREIGN);
});

test("a row that two owners want has the groups of both, and stays until the last of them leaves", () => {
  const first = merge({}, { roles: [row("shared", "a")] });
  const second = merge(first.data, { roles: [row("shared", "b")] }, { others: first.claims });
  expect(rowsIn(second.data, "mapRoles")[0].groups.toSorted()).toEqual(["a", "b"]);
  expect(
    merge(second.data, { roles: [row("shared", "a")] }, { own: first.claims, others: second.claims }).details,
  ).toEqual([]);
  const firstGone = merge(second.data, {}, { own: first.claims, others: second.claims });
  expect(rowsIn(firstGone.data, "mapRoles")[0].groups).toEqual(["b"]);
  expect(merge(firstGone.data, {}, { own: second.claims }).data).toEqual({});
});

test("an early pass takes away no row and no group", () => {
  const full = merge({}, { roles: [row("a", "x", "y"), row("b")] });
  expect(merge(full.data, { roles: [row("a", "x")] }, { own: full.claims, prune: false }).data).toEqual(full.data);
});

test("a duplicate of Hawser's own row is removed", () => {
  const { data, claims } = merge({}, { roles: [row("a")] });
  const again = merge({ mapRoles: data.mapRoles.repeat(2) }, { roles: [row("a")] }, { own: claims });
  expect(again).toMatchObject({ data, details: [`remove duplicates of ${role("a")}`] });
});

describe("maps as other tools write them", () => {
  const theirs = { rolearn: role("theirs"), username: "system:node:{{EC2PrivateDNSName}}", groups: ["g"] };
  test.each([
    ["JSON", JSON.stringify([theirs])],
    ["CRLF", stringify([theirs]).replaceAll("\n", "\r\n")],
    ["a BOM", `\uFEFF${stringify([theirs])}`],
    ["an indented list", stringify([theirs]).replace(/^(?=.)/gm, "    ")],
    ["a document marker", `---\n${stringify([theirs])}`],
    ["a key in mixed case", stringify([theirs]).replace("rolearn", "roleARN")],
  ])("%s", (_, mapRoles) => {
    const { data } = merge({ mapRoles }, { roles: [row("ours")] });
    expect(rowsIn(data, "mapRoles")).toEqual([
      { principal: theirs.rolearn, username: theirs.username, groups: ["g"] },
      { principal: role("ours"), username: "ours", groups: [] },
    ]);
  });

  test("JSON stays JSON", () => {
    const { data } = merge({ mapRoles: JSON.stringify([theirs]) }, { roles: [row("ours", "dev")] });
    expect(JSON.parse(data.mapRoles)).toEqual([theirs, { rolearn: role("ours"), username: "ours", groups: ["dev"] }]);
  });

  test.each(["", "[]\n", "null\n", "# nobody yet\n"])("the empty list %j", (mapRoles) => {
    const { data } = merge({ mapRoles }, { roles: [row("ours")] });
    expect(data.mapRoles).toContain(`- rolearn: ${role("ours")}\n`);
    expect(data.mapRoles.includes("# nobody yet")).toBe(mapRoles.startsWith("#"));
  });

  test("an unquoted account keeps its leading zero", () => {
    const { data } = merge({ mapAccounts: "- 012345678901\n" }, { accounts: ["012345678901", "111122223333"] });
    expect(data.mapAccounts).toBe('- 012345678901\n- "111122223333"\n');
  });

  test("an edit that would reach another row through an anchor is refused", () => {
    const mapRoles = `- rolearn: ${role("a")}\n  groups: &g [x]\n- rolearn: ${role("b")}\n  groups: *g\n`;
    expect(rowsIn(merge({ mapRoles }, { roles: [row("c")] }).data, "mapRoles")).toHaveLength(3);
    expect(() => merge({ mapRoles }, { roles: [row("a", "y")] })).toThrow(/YAML anchors/);
  });
});

test.each([
  ["- rolearn: a\n username: b\n", /line 2/],
  ["rolearn: a\n", /not a list/],
  ["- rolearn: a\n  groups: system:masters\n", /groups of item 1/],
  ["- rolearn: a\n  username: {{SessionName}}\n", /quote a value/],
])("the broken list %j is refused", (mapRoles, reason) => {
  expect(() => merge({ mapRoles }, { roles: [row("ours")] })).toThrow(reason);
});

test("any merge keeps every foreign row, is idempotent, and can be undone", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme", minLength: 1 }),
    fc.constantFrom("yes", "1", "0700", "null", "~", "a: b", "#x", "{{SessionName}}", "a\nb", "<<", "1:30"),
  );
  const rows = fc.array(
    fc.record({
      arn: fc.constantFrom(..."abcdeAB").map(role),
      username: text,
      groups: fc.uniqueArray(text, { maxLength: 3 }),
    }),
    { maxLength: 5 },
  );
  // Read as the authenticator does: YAML 1.1, with no letter case in an ARN and the last row winning.
  const read = (data) => (parse(data.mapRoles ?? "", { version: "1.1" }) ?? []).map((one) => ({ groups: [], ...one }));
  const sorted = (list) => list.map((one) => ({ ...one, groups: one.groups.toSorted() }));
  const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
  fc.assert(
    fc.property(rows, rows, fc.boolean(), (foreign, roles, asJson) => {
      const theirs = foreign.map(({ arn, ...login }) => ({ rolearn: arn, ...login }));
      const before = { mapRoles: asJson ? JSON.stringify(theirs) : stringify(theirs, { version: "1.1" }) };
      const first = merge(before, { roles });
      const after = read(first.data);
      expect(after.slice(0, theirs.length).map(({ rolearn }) => rolearn)).toEqual(theirs.map(({ rolearn }) => rolearn));
      const untouched = (list) => list.filter(({ rolearn }) => !roles.some(({ arn }) => same(arn, rolearn)));
      expect(untouched(after)).toEqual(untouched(theirs));
      for (const { arn, groups } of roles) {
        expect(after.findLast(({ rolearn }) => same(rolearn, arn)).groups).toEqual(expect.arrayContaining(groups));
      }
      expect(merge(first.data, { roles }, { own: first.claims })).toEqual({ ...first, details: [] });
      expect(sorted(read(merge(first.data, {}, { own: first.claims }).data))).toEqual(sorted(theirs));
    }),
    { seed: 20261225, numRuns: 300 },
  );
});
