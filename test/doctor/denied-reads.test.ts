import { describe, expect, test, vi } from "vitest";
import { CheckContext } from "../../src/checks/context.ts";
import { findRule, RULES, type Rule, reportOn, resultsOf } from "../../src/checks/index.ts";
import { labelOf } from "../../src/checks/rule.ts";
import { unlisted } from "../../src/checks/unread.ts";
import { factsOfLiveCluster } from "../../src/readers/live/index.ts";
import { LISTED_KINDS } from "../../src/readers/live/policy.ts";
import { type Change, fakeCluster } from "./fake-cluster.ts";
import { FAKE_FAULTS, HARMLESS } from "./fake-faults.ts";
import { NEVER_LIVE } from "./faults.ts";

vi.mock("../../src/clients/kube/index.ts", async (original) => ({
  ...(await original()),
  connectKube: (aws) => aws.kube,
}));

const ALL_OF_KUBERNETES = [...Object.keys(LISTED_KINDS), "ConfigMap", "aws-auth"];
const INDISPENSABLE = ["getCallerIdentity", "describeCluster"];

/** `only` spares the time of the other rules. */
async function look(change: Change, denied: string[] = [], only?: Rule) {
  const { aws, calls } = fakeCluster(change, denied);
  const { facts } = await factsOfLiveCluster(aws, "shop");
  const results = only
    ? [...only.check(new CheckContext(facts)), ...unlisted(only, facts)].map((verdict) => ({ rule: only, verdict }))
    : resultsOf(facts);
  const checks = results.map(({ rule, verdict }) => ({
    rule: rule.id,
    key: `${rule.id}: ${labelOf(verdict.subject)}`,
    ...verdict,
  }));
  return {
    checks,
    report: reportOn(results),
    reads: [...new Set(calls)].filter((call) => !INDISPENSABLE.includes(call)),
  };
}

/** Denies each read in turn, and then all of Kubernetes. Gives every way in which a result is then misleading. */
async function liesAbout(change: Change, only?: Rule) {
  const whole = await look(change, [], only);
  const failed = whole.checks.filter((check) => "message" in check);
  const lies: string[] = [];
  for (const denied of [...whole.reads.map((read) => [read]), ALL_OF_KUBERNETES]) {
    const { checks } = await look(change, denied, only);
    const has = (key: string, ...outcomes: string[]) =>
      checks.some((it) => it.key === key && outcomes.includes(it.outcome));
    const isOpen = (rule: string) => checks.some((it) => it.rule === rule && it.outcome === "undecided");
    const stands = (key: string) => has(key, "error", "warning", "undecided");
    const tell = (what: string, found: typeof checks) =>
      lies.push(...found.map(({ key }) => `without ${denied.length > 1 ? "Kubernetes" : denied}, ${key} ${what}`));
    tell(
      "passes",
      failed.filter(({ key }) => has(key, "passed") && !stands(key)),
    );
    tell(
      "vanishes",
      whole.checks.filter(({ key, rule }) => !stands(key) && !has(key, "passed") && !isOpen(rule)),
    );
    tell(
      "is hushed",
      failed.filter(({ key, rule }) => !stands(key) && !isOpen(rule)),
    );
    if (failed.length === 0)
      tell(
        "fails",
        checks.filter((check) => "message" in check),
      );
  }
  return lies;
}

describe("denying any one read never makes a check vanish, pass or fail", () => {
  test("for every rule that a live cluster can show", () => {
    expect([...new Set(FAKE_FAULTS.map(([rule]) => rule)), ...NEVER_LIVE].sort()).toEqual(RULES.map(({ id }) => id));
  });

  test.each(HARMLESS)("in a healthy cluster with %s", async (_, change) => {
    expect((await look(change)).report).toMatchObject({ findings: [], undecided: [] });
    expect(await liesAbout(change)).toEqual([]);
  });

  test.each(FAKE_FAULTS)("%s: %s", async (rule, says, change) => {
    const { findings } = (await look(change)).report;
    expect([...new Set(findings.map((finding) => finding.rule))]).toEqual([rule]);
    expect(findings.map(({ message }) => message).join("\n")).toContain(says);
    expect(await liesAbout(change, findRule(rule))).toEqual([]);
  });
});

test("what could not be listed is undecided, with the reason", async () => {
  const { report } = await look(() => {}, ["StorageClass"]);
  const reason = "You may not list storageclasses in cluster shop.";
  expect(report.undecided).toContainEqual({ rule: "storage-class-broken", subject: "StorageClasses", reason });
});

test("a bug is thrown, and an answer that the SDK cannot parse is only a failed call", async () => {
  const read = (listAddons: () => unknown) =>
    factsOfLiveCluster(fakeCluster(undefined, [], { listAddons }).aws, "shop");
  await expect(read(() => ({ addons: 7 }))).rejects.toThrow(TypeError);
  const { unseen } = await read(() => Promise.reject(Object.assign(new TypeError("Not JSON"), { $metadata: {} })));
  expect(unseen).toEqual(["eks:ListAddons failed: Not JSON."]);
});

test("an id that AWS or a manifest leaves out is never sent", async () => {
  const { aws, calls } = fakeCluster((c) => {
    c.cluster.resourcesVpcConfig.vpcId = undefined;
    c.scalingGroups[1].LaunchTemplate = undefined;
    c.find("StorageClass", "shared").parameters.fileSystemId = "";
    c.remove("PersistentVolume", "files");
  });
  const { unseen } = await factsOfLiveCluster(aws, "shop");
  expect(calls.filter((call) => /^describe(Vpc|Subnets|Instances|Launch|Mount|LoadBalancers)/.test(call))).toEqual([]);
  expect(unseen).toEqual([
    "EKS names no VPC for cluster shop.",
    "The Auto Scaling group batch names no launch template.",
  ]);
});
