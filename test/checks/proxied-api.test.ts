import { expect, test } from "vitest";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { designOf } from "../support/examples.ts";

const PROXY = { url: "http://proxy.corp.example:3128" };

test.each([
  ["bottlerocket", "public", { nat: "none", proxy: PROXY }, "Bottlerocket does not reach the API through the proxy"],
  ["al2023", "public", { nat: "none", proxy: { ...PROXY, noProxy: [".eks.amazonaws.com"] } }, "in NO_PROXY"],
  ["al2023", "public", { nat: "none", proxy: PROXY }, undefined],
  ["bottlerocket", "public", { proxy: PROXY }, undefined],
  ["bottlerocket", "both", { nat: "none", proxy: PROXY }, undefined],
])("%s behind a proxy, with a %s endpoint and %j", async (image, endpoint, network, says) => {
  for (const type of ["managed", "self-managed"]) {
    const design = designOf({ controlPlane: { endpoint }, network, nodes: { main: { type, image } } });
    const { findings } = await checkDesign(design, { locate: () => ({}) });
    const error = { rule: "api-endpoint-unreachable", severity: "error", message: expect.stringContaining(says ?? "") };
    expect(findings).toMatchObject(says ? [error] : []);
  }
});
