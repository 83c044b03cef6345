import { expect, test } from "vitest";
import { readyNodes } from "../../support/sandbox.ts";
import { box, emptyAfterwards } from "./box.ts";

const region = "ap-northeast-2";
const SPEC = {
  name: "rough",
  region,
  network: { zones: 2, endpoints: ["email-smtp"] },
  iam: { path: "/teams/" },
  access: { mode: "aws-auth" },
};

export function roughRegion() {
  emptyAfterwards(region);
  test.sequential("a first apply outlasts a late endpoint, a failed launch, a zone with no service and a role's path", async () => {
    await box.sandbox.setRegionConditions(region, { scarceCapacity: true, droppedConnections: 24 });
    box.write("rough.json", { ...SPEC, nodes: { eks: { size: 1 }, own: { type: "self-managed", size: 1 } } });
    expect(await box.apply("rough.json")).not.toMatch(/Cannot reach/);
    expect(await readyNodes(await box.kubeOf("rough.json"))).toHaveLength(2);
    const { autoScaling, ec2 } = box.aws(region);
    const { Activities } = await autoScaling.describeScalingActivities({ AutoScalingGroupName: "rough.own" });
    expect(Activities!.map(({ StatusCode }) => StatusCode)).toEqual(["Successful", "Failed"]);
    expect((await ec2.describeVpcEndpoints({})).VpcEndpoints![0].SubnetIds).toHaveLength(1);
  });

  test.sequential("a group goes with its instance in Standby, and the image that EKS takes in a roll stays", async () => {
    await box.sandbox.setRegionConditions(region, { newerImages: true });
    const { autoScaling } = box.aws(region);
    const own = async () =>
      (await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: ["rough.own"] })).AutoScalingGroups!;
    await autoScaling.enterStandby({
      AutoScalingGroupName: "rough.own",
      InstanceIds: [(await own())[0].Instances![0].InstanceId!],
      ShouldDecrementDesiredCapacity: false,
    });
    box.write("rough.json", { ...SPEC, nodes: { eks: { size: 1, disk: { size: 60 } } } });
    expect(await box.apply("rough.json")).toMatch(/EKS\s+took\s+the\s+newest\s+image,\s+\S+-20261224/);
    expect(await own()).toEqual([]);
    await box.expectNoChanges("rough.json");
  });
}
