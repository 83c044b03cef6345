import { expect, test } from "vitest";
import { count, injectFaults } from "../../src/sandbox/gateway/hooks.ts";

/** Returns a function that makes one call, and gives the status of its answer. */
function gatewayWith(conditions: object) {
  const world: any = { calls: new Map(), faultsInARow: new Map(), conditions };
  return (action: string) => {
    const call: any = { service: "eks", action, input: {} };
    try {
      count(world, call);
      injectFaults(world, call);
      return 200;
    } catch (error) {
      return error.status;
    }
  };
}

test("equal periods give both kinds of fault, each as often as asked", () => {
  const call = gatewayWith({ throttleEvery: 4, failEvery: 4 });

  expect(Array.from({ length: 8 }, () => call("Describe"))).toEqual([200, 200, 500, 429, 200, 200, 500, 429]);
});

test("a retry gets through, though a poller keeps it in step with the faults", () => {
  const call = gatewayWith({ throttleEvery: 10, failEvery: 10 });

  const attempts = Array.from({ length: 4 }, () => {
    for (let answered = 0; answered < 8; ) if (call("Describe") === 200) answered++;
    return call("Delete");
  });

  expect(attempts).toEqual([500, 500, 500, 200]);
});
