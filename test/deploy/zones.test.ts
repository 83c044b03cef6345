import { expect, test } from "vitest";
import { fullestZonesFirst, launchingIn } from "../../src/deploy/nodes/zones.ts";

test("a group shrinks in its fullest zones, so that each keeps a node for as long as it can", () => {
  const instances: any[] = [..."abaac"].map((AvailabilityZone) => ({ AvailabilityZone }));
  const order = fullestZonesFirst(instances).map(({ AvailabilityZone }) => AvailabilityZone);
  expect([order.slice(0, 2), order.slice(2).sort()]).toEqual([[..."aa"], [..."abc"]]);
});

test.for([
  ["a", ["in-a", "work", "in-a,in-b"]],
  ["c", ["work"]],
])("a successor for the zone %s is launched there if it can be, and the subnets come back", async ([zone, calls]) => {
  const seen: string[] = [];
  const Subnets = [..."ab"].map((AvailabilityZone) => ({ SubnetId: `in-${AvailabilityZone}`, AvailabilityZone }));
  const aws: any = {
    ec2: () => ({ describeSubnets: () => ({ Subnets }) }),
    autoScaling: () => ({
      describeAutoScalingGroups: () => ({ AutoScalingGroups: [{ VPCZoneIdentifier: "in-a,in-b" }] }),
      updateAutoScalingGroup: ({ VPCZoneIdentifier }) => seen.push(VPCZoneIdentifier),
    }),
  };
  const work = async () => {
    seen.push("work");
    throw new Error("interrupted");
  };
  await expect(launchingIn(aws, "own", zone as string, work)).rejects.toThrow("interrupted");
  expect(seen).toEqual(calls);
});
