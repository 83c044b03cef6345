import { afterAll } from "vitest";
import { useSandbox } from "../../support/sandbox.ts";
import { takeLastTurn } from "../../support/turns.ts";

/** The suites share it. Each cluster has a spec file and a region of its own, so that it can tell what is its own. */
export const box = useSandbox({}, takeLastTurn);

/** For a life that ends with its cluster running, which would slow all that come after it. */
export function emptyAfterwards(region: string) {
  afterAll(() => box.sandbox.emptyRegion(region));
}
