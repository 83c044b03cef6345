import { expect, test } from "vitest";
import { State } from "../../src/clients/engine/state.ts";
import { chargesOf } from "../../src/deploy/planning/charges.ts";
import { designOf } from "../support/examples.ts";

const TODAY = new Date("2026-12-25");

function stateOf(resources: Record<string, object[]>) {
  const managed = Object.entries(resources).map(([type, all]) => ({
    mode: "managed",
    type,
    name: "this",
    instances: all.map((attributes, index) => ({ attributes, index_key: all.length > 1 ? index : undefined })),
  }));
  return new State(JSON.stringify({ resources: managed }));
}

function dollars(state: State, settings?: object) {
  const charges = chargesOf(state, settings && designOf(settings), TODAY);
  return Object.fromEntries(charges.map(({ item, dollarsPerMonth }) => [item, dollarsPerMonth]));
}

const running = stateOf({ aws_eks_cluster: [{ version: "1.34" }], aws_nat_gateway: [{}, {}] });

test("a new cluster adds its control plane, its gateways and any extended support", () => {
  expect(dollars(stateOf({}), { kubernetes: "1.34", network: { zones: 2, nat: "per-zone" } })).toEqual({
    "control plane": 73,
    "extended support": 365,
    "NAT gateway": 73,
  });
});

test("a change counts only its difference, and an endpoint once in each zone", () => {
  // These are ec2, ecr.api, ecr.dkr and sts. The endpoint for S3 is free.
  expect(dollars(running, { kubernetes: "1.35", network: { zones: 2, nat: "none" } })).toEqual({
    "extended support": -365,
    "NAT gateway": -73,
    "interface endpoint in one zone": 58.4,
  });
  expect(dollars(running, { kubernetes: "1.34", network: { zones: 2, nat: "per-zone" } })).toEqual({});
});

test("a destroy takes all of them away", () => {
  expect(dollars(running)).toEqual({ "control plane": -73, "extended support": -365, "NAT gateway": -73 });
});
