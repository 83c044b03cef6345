import { expect, it } from "vitest";
import { taskOf } from "../../src/cdk/handler/account/keeper.ts";
import { subnets } from "../../src/cdk/handler/account/lookups.ts";
import { atLaunch, mayDrain } from "../../src/cdk/handler/nodes/decide.ts";

const member = (state = "InService", isReady = true, isOld = false) => ({ id: "i-1", state, isReady, isOld });
const look = (given) => ({ instance: member(), others: [], desired: 1, secondsSinceNotice: 30, ...given });
const [ROLL, ROLLBACK] = ["UPDATE_IN_PROGRESS", "UPDATE_ROLLBACK_IN_PROGRESS"];
const starting = member("InService", false);
const draining = [member("Terminating:Wait")];

it.each([
  ["is Ready in a new stack", {}, "CREATE_IN_PROGRESS", "SUCCESS"],
  ["is Ready in a roll", {}, ROLL, "SUCCESS"],
  ["is Ready and not yet in service", { instance: member("Pending:Proceed") }, ROLL, "wait"],
  ["is starting", { instance: starting }, ROLL, "wait"],
  ["never joins", { instance: starting, secondsSinceNotice: 601 }, ROLL, "FAILURE"],
  ["is Ready while an old one drains", { others: draining }, ROLL, "wait"],
  ["is Ready while an old one drains, in a rollback", { others: draining }, ROLLBACK, "SUCCESS"],
  ["comes between deployments", { instance: starting }, "UPDATE_COMPLETE", "done"],
  ["has been ended", { instance: member("Terminating", false) }, ROLL, "done"],
  ["is gone", { instance: undefined }, ROLL, "done"],
])("a new node that %s", (_, given, status, verdict) => {
  expect(atLaunch(look(given), status, 600)).toBe(verdict);
});

it.each([
  ["has no successor yet", {}, false],
  ["has one that is starting", { others: [starting] }, false],
  ["has one that is Ready", { others: [member()] }, true],
  ["has only another that drains", { others: draining }, false],
  ["has a Ready neighbour and no successor", { others: [member()], desired: 2 }, false],
  [
    "has a successor, and an old neighbour that is sick",
    { others: [member(), member("InService", false, true)], desired: 2 },
    true,
  ],
  ["goes with its group", { desired: 0 }, true],
  ["has waited half an hour", { secondsSinceNotice: 1801 }, true],
])("an old node that %s", (_, given, may) => {
  expect(mayDrain(look(given))).toBe(may);
});

it.each<[string, any, string]>([
  ["a first deployment", { type: "Create" }, "refuse"],
  ["the upgrade from a release without keepers", { type: "Create", isHeld: true }, "none"],
  ["the rollback of that upgrade", { type: "Delete", isHeld: true }, "none"],
  ["another role for the same name", { type: "Update", isHeld: true }, "none"],
  ["a rename", { type: "Update", isRenamed: true }, "remove"],
  ["the rollback of a rename", { type: "Update", isRenamed: true, isHeld: true }, "restore"],
  ["a removal", { type: "Delete" }, "remove"],
  ["the next stack of nodes with the role", { type: "Create", isShared: true }, "remove"],
  ["the removal of one stack of nodes with the role", { type: "Delete", isShared: true }, "restore"],
])("a keeper, at %s", (_, standing, task) => {
  expect(taskOf({ isRenamed: false, isHeld: false, isShared: false, ...standing })).toBe(task);
});

it("leaves out a subnet in a zone that EKS refuses", async () => {
  const properties = { SubnetIds: ["a", "b", "c"], ZoneIds: ["use1-az1", "use1-az3", "use1-az6"] };
  expect(await subnets({ properties } as any)).toEqual({ SubnetIds: ["a", "c"] });
});
