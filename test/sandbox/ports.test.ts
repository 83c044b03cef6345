import { expect, test } from "vitest";
import { freePort } from "../../src/sandbox/control-plane/front-door.ts";

test("no two programs are promised one port", async () => {
  const ports = new Set<number>();
  for (let count = 0; count < 1000; count++) ports.add(await freePort());

  expect(ports.size).toBe(1000);
});
