import { describe, expect, test } from "vitest";
import { marksFor } from "../../src/charts/marks.ts";
import { releaseOf } from "../../src/clients/helm/releases.ts";
import { ownedIn } from "../../src/deploy/destroying/dns-records.ts";
import { describeFields } from "../../src/installs/details.ts";
import { ailmentOf } from "../../src/installs/health/ailments.ts";
import { causeOf } from "../../src/installs/health/causes.ts";
import { inOrder } from "../../src/installs/in-parallel.ts";
import { decide } from "../../src/installs/objects/decide.ts";
import { withImpliedOrder } from "../../src/installs/plan-installs.ts";
import { standingOf } from "../../src/installs/releases/standing.ts";
import { HawserError } from "../../src/values/failure.ts";
import { crd } from "../support/controller-charts.ts";

const object = (apiVersion: string, kind: string, rest: object = {}): any => ({
  ...{ apiVersion, kind, metadata: { name: "web", namespace: "shop" } },
  ...rest,
});

describe("the order that objects imply", () => {
  const DEFINITION = crd("widgets", "example.com", "Widget");
  const WIDGET = object("example.com/v1", "Widget");
  const NAMESPACE = object("v1", "Namespace", { metadata: { name: "shop" } });

  test.for<[string, object[], object[], string[], string[][]]>([
    ["a kind comes after its CRD", [WIDGET], [DEFINITION], [], [["b"], []]],
    ["an object comes after its namespace", [WIDGET], [NAMESPACE], [], [["b"], []]],
    ["a namesake in another group needs nothing", [object("other.example/v1", "Widget")], [DEFINITION], [], [[], []]],
    ["no install waits for itself", [WIDGET, DEFINITION, NAMESPACE], [], [], [[], []]],
    ["the user's order is never made a cycle", [WIDGET], [DEFINITION], ["a"], [[], ["a"]]],
  ])("%s", ([, ofA, ofB, beforeB, expected]) => {
    const installers: any = [
      { install: { name: "a", after: [] }, objects: ofA },
      { install: { name: "b", after: beforeB }, objects: ofB },
    ];
    expect(withImpliedOrder(installers).map(({ after }) => after)).toEqual(expected);
  });
});

describe("installs in order", () => {
  const items = Object.entries({ a: [], b: [], afterA: ["a"], afterB: ["b"], last: ["afterA", "afterB"] }).map(
    ([name, after]) => ({ name, after }),
  );

  test("run side by side, so that a slow one holds back only those after it", async () => {
    const ended: string[] = [];
    let finishA = () => {};
    const slow = new Promise<void>((resolve) => (finishA = resolve));
    await inOrder(items, async ({ name }) => {
      if (name === "a") await slow;
      if (name === "afterB") finishA();
      ended.push(name);
    });
    expect(ended).toEqual(["b", "afterB", "a", "afterA", "last"]);
  });

  test.for([
    [["a"], "a failed", ["b", "afterB"]],
    [["a", "afterB"], "a failed\nafterB failed", ["b"]],
  ] as const)("go on past a failure of %j, and tell each once", async ([failing, message, expected]) => {
    const ended: string[] = [];
    const run = inOrder(items, async ({ name }) => {
      if (failing.some((one) => one === name)) throw new HawserError("operation", `${name} failed`);
      ended.push(name);
    });
    await expect(run).rejects.toMatchObject({ message });
    expect(ended).toEqual(expected);
  });
});

describe("a release", () => {
  const NOW = new Date("2026-01-01T12:00:00Z");
  const chart = { name: "web", version: "1.0.0", digest: "sha256:1", archive: "" };
  const marks = (owner = "me", digest = chart.digest, values = { a: 1 }) =>
    marksFor(owner, { kind: "chart", release: "web", chart: "./web", values }, { ...chart, digest }, 1);
  const revision = (status: string, labels: object, version = 1, last_deployed = NOW.toISOString()): any => ({
    ...{ version, labels },
    info: { status, last_deployed },
  });

  test.for<[string, string, any[]]>([
    ["that was never installed", "absent", []],
    ["that was uninstalled with its history kept", "absent", [revision("uninstalled", marks())]],
    ["as Hawser left it", "current", [revision("deployed", marks())]],
    ["of another chart", "outdated", [revision("deployed", marks("me", "sha256:2"))]],
    ["with other values", "outdated", [revision("deployed", marks("me", chart.digest, { a: 2 }))]],
    ["that was upgraded by hand", "outdated", [revision("superseded", marks()), revision("deployed", marks(), 2)]],
    ["that Helm alone installed", "foreign", [revision("deployed", {})]],
    ["of another spec", "foreign", [revision("deployed", marks("other"))]],
    ["that failed", "broken", [revision("failed", marks())]],
    ["whose apply was killed", "broken", [revision("pending-install", marks())]],
    ["that someone is upgrading", "busy", [revision("pending-upgrade", marks(), 2)]],
    ["that someone gave up on", "broken", [revision("pending-upgrade", marks(), 2, "2026-01-01T11:00:00Z")]],
  ])("%s is %s", ([, standing, history]) => {
    expect(standingOf(releaseOf(history), { owner: "me", chart, values: { a: 1 } }, NOW)).toBe(standing);
  });
});

describe("an object that exists", () => {
  const fields = [{ path: "spec.replicas", from: "1", to: "2" }];
  const setBy = (manager: string) => ({ fields, conflicts: [{ field: "spec.replicas", manager }] });
  const FIXED = { fields, immutable: "spec.selector" };
  const refusal = (words: string) => ({ action: "refuse", message: expect.stringContaining(words) });

  test.for<[string, string, object, object, object]>([
    ["as wanted", "Job", {}, {}, { action: "none" }],
    ["with other fields", "Job", { fields }, {}, { action: "update", force: false }],
    ["edited by hand", "Job", setBy("kubectl-edit"), {}, { action: "update", force: true }],
    ["made by hand", "Job", setBy("kubectl"), { isOurs: false }, refusal("kubectl has set spec.replicas")],
    ["that a controller sets", "Job", setBy("keda"), {}, refusal("keda has set spec.replicas")],
    ["that a controller sets, forced", "Job", setBy("keda"), { mayForce: true }, { action: "update", force: true }],
    ["that cannot change", "Job", FIXED, { deleteData: true }, refusal("spec.selector cannot change")],
    ["that cannot change, forced", "Job", FIXED, { mayForce: true }, { action: "replace" }],
    ["with data, forced", "PersistentVolumeClaim", FIXED, { mayForce: true }, refusal("--delete-data")],
    ["whose data may go", "PersistentVolumeClaim", FIXED, { mayForce: true, deleteData: true }, { action: "replace" }],
  ])("%s", ([, kind, trial, standing, decision]) => {
    const ref = { apiVersion: "v1", kind, name: "web" };
    const usual = { isOurs: true, mayForce: false, deleteData: false };
    expect(decide(ref, { fields: [], conflicts: [], ...trial }, { ...usual, ...standing })).toMatchObject(decision);
  });
});

describe("a plan's line", () => {
  const OPEN = { secrets: [], hidesOld: false };
  const GIVEN = { secrets: ["hunter2"], hidesOld: true };

  test.for<[string, string | undefined, string | undefined, any, string]>([
    ["spec.url", "a", "b", OPEN, "a -> b"],
    ["data.password", "old", "new", OPEN, "changed"],
    ["stringData.image", undefined, "new", GIVEN, "added"],
    ["spec.url", "db://me:old@a", "db://me:new@b", OPEN, "db://***@a -> db://***@b"],
    ["spec.url", `db://me:${"old".repeat(80)}@a`, "b", OPEN, "db://***@a -> b"],
    ["spec.env[0].value", "rotated since", "hunter2", GIVEN, "changed"],
    ["spec.env[0].value", "a secret that left the spec", undefined, { ...OPEN, hidesOld: true }, "removed"],
    ["spec.image", "web:1", "web:2", GIVEN, "web:1 -> web:2"],
    ["spec.image", "web:1", `${"a".repeat(86)}hunter2${"a".repeat(20)}`, GIVEN, "changed"],
  ])("%#: for %s shows no secret", ([path, from, to, discretion, shown]) => {
    expect(describeFields([{ path, from, to }], discretion)).toEqual([`${path}: ${shown}`]);
  });
});

describe("health", () => {
  const says = (type: string, status: string, message?: string) => ({ conditions: [{ type, status, message }] });
  const deployment = (status: object, rest = {}) => object("apps/v1", "Deployment", { spec: {}, status, ...rest });
  const UP = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
  const ingress = (ingressClassName: string) =>
    object("networking.k8s.io/v1", "Ingress", { spec: { ingressClassName } });

  test.for<[string | undefined, any, boolean?]>([
    [undefined, deployment(UP)],
    [undefined, deployment({}, { spec: { replicas: 0 } })],
    ["has 0 of 1 pods available", deployment({ ...UP, availableReplicas: 0 })],
    ["still has pods of its old version", deployment({ ...UP, replicas: 2 })],
    [
      "has not been seen by its controller since it changed",
      deployment({ ...UP, observedGeneration: 1 }, { metadata: { generation: 2 } }),
    ],
    [
      "has failed (Too often)",
      object("batch/v1", "Job", { spec: {}, status: says("Failed", "True", "Too often.") }),
      true,
    ],
    ["has no load balancer yet", ingress("alb")],
    [undefined, ingress("nginx")],
    ["is not ready (No zone)", object("example.com/v1", "Widget", { status: says("Ready", "False", "No zone") })],
    [undefined, object("example.com/v1", "Widget", { status: { conditions: "none" } })],
  ])("%#: %s", ([state, live, isFinal]) => {
    expect(ailmentOf(live)).toEqual(state && { state, isFinal });
  });

  const waiting = (reason: string, message?: string) => ({
    containerStatuses: [{ name: "main", image: "web:2", state: { waiting: { reason, message } } }],
  });
  const CRASHING = waiting("CrashLoopBackOff");

  test.for<[string, string, object, string[]?]>([
    [
      "room",
      "No node can take its pod: Insufficient cpu.",
      says("PodScheduled", "False", "Insufficient cpu. preemption: no"),
    ],
    ["other", "unbound PersistentVolumeClaims", says("PodScheduled", "False", "unbound PersistentVolumeClaims")],
    ["image", "The image web:2 cannot be pulled: not found.", waiting("ErrImagePull", "not found")],
    ["other", "cannot be pulled: i/o timeout.", waiting("ErrImagePull", "i/o timeout")],
    ["other", "cannot start: no Secret db.", waiting("CreateContainerConfigError", "no Secret db")],
    ["role", "It runs without the role of shop/cart.", CRASHING, ["shop/cart"]],
    ["other", "add shop/cart to `identities`", CRASHING],
  ])("a cause of the kind %s: %s", ([kind, words, status, withRoles = []]) => {
    const pod = object("v1", "Pod", { spec: { serviceAccountName: "cart", containers: [] }, status });
    const cause = causeOf({ live: deployment({}), pods: [pod], warnings: [], withRoles });
    expect(cause).toEqual({ kind, message: expect.stringContaining(words) });
    expect(cause.message).toMatch(/^Deployment shop\/web has 0 of 1 pods/);
  });

  test("a pod of the version that is being replaced is no cause", () => {
    const live = deployment({}, { spec: { template: { spec: { containers: [{ image: "web:3" }] } } } });
    const pod = object("v1", "Pod", {
      spec: { containers: [{ image: "web:2" }] },
      status: waiting("InvalidImageName"),
    });
    expect(causeOf({ live, pods: [pod], warnings: [], withRoles: [] }).kind).toBe("other");
  });
});

describe("the DNS records of one external-dns", () => {
  const record = (name: string, Type: string, rest = {}): any => ({ Name: `${name}.example.com.`, Type, ...rest });
  const mark = (name: string, owner = "shop", rest = {}) => {
    const Value = `"heritage=external-dns,external-dns/owner=${owner},external-dns/resource=ingress/shop/web"`;
    return record(name, "TXT", { ResourceRecords: [{ Value }], ...rest });
  };

  test.for<[string, any[], any[]]>([
    [
      "only the type that is marked",
      [record("www", "A"), mark("owner-a.www")],
      [record("www", "MX"), record("www", "TXT")],
    ],
    ["an alias", [record("www", "A", { AliasTarget: {} }), mark("owner-cname.www")], []],
    ["no plain address under the mark of an alias", [mark("owner-cname.www")], [record("www", "A")]],
    ["a wildcard", [record("\\052", "A"), mark("owner-a.any-name")], [record("www", "A")]],
    ["a name that ends like the wildcard's", [record("company-name", "A"), mark("owner-a.company-name")], []],
    ["none of another owner", [], [record("www", "A"), mark("owner-a.www", "shop-2")]],
    ["none that is marked in another way", [], [record("www", "A"), mark("a-www"), mark("www")]],
    [
      "only its own of a weighted set",
      [record("www", "A", { SetIdentifier: "1" }), mark("owner-a.www", "shop", { SetIdentifier: "1" })],
      [record("www", "A", { SetIdentifier: "2" }), mark("owner-a.www", "other", { SetIdentifier: "2" })],
    ],
  ])("%s", ([, own, others]) => {
    expect(ownedIn([...others, ...own], "shop").flatMap(({ records }) => records)).toEqual(own);
  });
});
