import { expect, test } from "vitest";
import { planNodeWork } from "../../src/deploy/planning/node-work.ts";
import { design } from "../../src/design/design.ts";
import { changesOf, stateOf } from "../support/proposals.ts";

const SPEC: any = {
  name: "shop",
  region: "us-west-2",
  nodes: { own: { type: "self-managed", size: 1, instanceTypes: ["m6i.large"] } },
};
const [GROUP, TEMPLATE] = ["aws_autoscaling_group.own", "aws_launch_template.own"];

/** Whether the group rolls, by the versions of the template that EC2, the group and its instance have. */
async function rolls({ lines, id = "lt-1", latest, ofGroup, ofInstance }: any) {
  const template = (Version: number) => ({ LaunchTemplateId: "lt-1", Version: String(Version) });
  const live = {
    AutoScalingGroupName: "own",
    DesiredCapacity: 1,
    LaunchTemplate: template(ofGroup),
    Instances: [{ InstanceType: "m6i.large", LaunchTemplate: template(ofInstance) }],
  };
  const aws: any = { autoScaling: () => ({ describeAutoScalingGroups: () => ({ AutoScalingGroups: [live] }) }) };
  const resources: any = [{ address: TEMPLATE, after: { id, latest_version: latest } }];
  const state = stateOf({ [GROUP]: { name: "own" } });
  return (await planNodeWork(aws, design(SPEC, {}), state, changesOf(lines).aws, resources)).rolls.length > 0;
}

test.for<[string, object, boolean]>([
  ["only its bounds change", { lines: [`~ ${GROUP}`], latest: 1, ofGroup: 1, ofInstance: 1 }, false],
  ["its template changes", { lines: [`~ ${TEMPLATE}`, `~ ${GROUP}`], latest: 1, ofGroup: 1, ofInstance: 1 }, true],
  ["an apply ended after the template", { lines: [`~ ${GROUP}`], latest: 2, ofGroup: 1, ofInstance: 1 }, true],
  ["or after making it anew", { lines: [`~ ${GROUP}`], id: "lt-2", latest: 1, ofGroup: 1, ofInstance: 1 }, true],
  ["or after the group", { lines: [], latest: 2, ofGroup: 2, ofInstance: 1 }, true],
  ["or after the roll", { lines: [], latest: 2, ofGroup: 2, ofInstance: 2 }, false],
])("whether a self-managed group rolls when %s", async ([, situation, expected]) => {
  expect(await rolls(situation)).toBe(expected);
});
