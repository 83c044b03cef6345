import { expect, it, vi } from "vitest";
import { hawser } from "../../support/cli.ts";
import { autoMode, reportOn } from "./app.ts";
import { HEALTHY, SLIPS, UNDECIDED } from "./cases.ts";

// The CDK's own validator takes seconds to load.
vi.stubEnv("CDK_VALIDATION", "false");

/** What these apps leave to the account, to EKS or to a chart. */
const NEVER_SHOWN = /role for spot|(nodes'|profile's) subnets\.$|autoscaler's version/;

const linesOf = ({ findings }: ReturnType<typeof reportOn>) =>
  findings.map(({ severity, rule, message }) => `${severity} ${rule}: ${message}`);

it.each(Object.entries(HEALTHY))("finds nothing wrong with %s", (_, build) => {
  const report = reportOn(build);
  expect(linesOf(report)).toEqual([]);
  expect(report.undecided.filter(({ reason }) => !NEVER_SHOWN.test(reason))).toEqual([]);
});

it.each(SLIPS)("gives %s: %s (%#)", (finding, words, build) => {
  const lines = linesOf(reportOn(build));
  expect(lines.filter((line) => !line.startsWith(`${finding}:`))).toEqual([]);
  expect(lines).toContainEqual(expect.stringContaining(words));
});

it.each(UNDECIDED)("leaves %s undecided: %s", (rule, words, build) => {
  const report = reportOn(build);
  expect(linesOf(report)).toEqual([]);
  expect(report.undecided).toContainEqual(expect.objectContaining({ rule, reason: expect.stringContaining(words) }));
});

it("names a finding's construct, and takes it in a waiver", async () => {
  const { directory } = reportOn((stack) => autoMode(stack).addNodegroupCapacity("Extra"));
  const { stdout, exitCode } = await hawser(["check", `${directory}/Main.template.json`]);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/\[cni-not-before-nodes\]\n.*Main\.template\.json:\d+:\d+ {2}Main\/Cluster\n/);
  const waivers = ["cni-not-before-nodes", "auto-mode-incomplete"].flatMap((rule) => [
    "--ignore",
    `${rule}:Main/Cluster`,
  ]);
  expect((await hawser(["check", directory, ...waivers])).exitCode).toBe(0);
});
