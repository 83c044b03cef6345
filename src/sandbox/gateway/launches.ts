/** Launches from a template. moto's fleets ignore most of it, and nothing in moto refuses a launch. */

import { randomUUID } from "node:crypto";
import { nameInArn } from "../../values/arn.ts";
import { partitionOf } from "../../values/partition.ts";
import { mayEncryptWith } from "../account/keys.ts";
import type { HttpAnswer } from "../account/moto.ts";
import { type Obstacle, obstacleTo } from "../account/obstacles.ts";
import { denialOf } from "../account/rights.ts";
import { type Hardware, iamIn, regionIn, type View } from "../account/view.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import type { Call } from "./call.ts";
import { AwsError, notModelled, xmlAnswer } from "./errors.ts";
import { type Choice, isLaunch, type LaunchCall, readLaunch } from "./launch-call.ts";

const NO_CAPACITY = "InsufficientInstanceCapacity";
const SPOT = { service: "spot.amazonaws.com", role: "AWSServiceRoleForEC2Spot" };

/** Answers CreateFleet. A RunInstances that EC2 would take is left to moto, like every other call. */
export async function answerLaunch(world: World, call: Call): Promise<HttpAnswer | undefined> {
  if (!isLaunch(call)) return undefined;
  const launch = readLaunch(regionIn(await world.moto.view(), call.region), call);
  const lost = launch.choices.find(({ reference, template }) => (reference.id ?? reference.name) && !template);
  if (lost) {
    const { id, name } = lost.reference;
    const code = id ? "InvalidLaunchTemplateId.NotFound" : "InvalidLaunchTemplateName.NotFoundException";
    throw new AwsError(400, code, `The specified launch template, ${id ?? name}, does not exist.`);
  }
  if (call.action === "CreateFleet") return createFleet(world, call, launch);
  const [choice] = launch.choices;
  const obstacle = choice && (await obstacleFor(world, call, choice, launch.isSpot));
  if (obstacle) throw new AwsError(obstacle.code === NO_CAPACITY ? 500 : 400, obstacle.code, obstacle.message);
  return undefined;
}

async function obstacleFor(world: World, call: Call, choice: Choice, isSpot: boolean): Promise<Obstacle | undefined> {
  const view = await world.moto.view();
  const { region, caller } = call;
  const { imageId, instanceType = "", subnetId = "", groupIds, profile } = choice;
  const spotObstacle = isSpot ? await openSpot(world, view, call) : undefined;
  if (spotObstacle || !choice.template) return spotObstacle;
  const template = { ...choice.template.version, imageId, groupIds, profile };
  const known = await world.moto.ask<Record<string, Hardware>>("describe_hardware", { instance_types: [instanceType] });
  const subnet = regionIn(view, region).subnets[subnetId];
  if (!subnet) return { code: "InvalidSubnetID.NotFound", message: `The subnet ID '${subnetId}' does not exist` };
  // AWS launches such an instance and ends it at once. Here the launch itself fails.
  if (!template.kmsKeys.every((key) => mayEncryptWith(view, region, key, caller.principalArn)))
    return { code: "Client.InvalidKMSKey.InvalidState", message: "The KMS key provided is in an incorrect state" };
  const obstacle = obstacleTo(view, region, { template, instanceType, hardware: known[instanceType] });
  const message = obstacle ? undefined : world.habits.shortageOf(region, subnet.zone, instanceType);
  return message ? { code: NO_CAPACITY, message } : obstacle;
}

/** An account's first spot launch makes the service's role, with the rights of whoever launches. */
async function openSpot(world: World, view: View, { caller, region }: Call): Promise<Obstacle | undefined> {
  if (iamIn(view, region).principals.some(({ arn }) => nameInArn(arn) === SPOT.role)) return undefined;
  const denial = denialOf(view, caller, region, {
    action: "iam:CreateServiceLinkedRole",
    resource: `arn:${partitionOf(region).name}:iam::${ACCOUNT}:role/aws-service-role/${SPOT.service}/${SPOT.role}`,
    context: { "iam:AWSServiceName": SPOT.service },
  });
  if (denial) {
    return {
      code: "AuthFailure.ServiceLinkedRoleCreationNotPermitted",
      message:
        "The provided credentials do not have permission to create the service-linked role for EC2 Spot Instances.",
    };
  }
  await world.moto.change("create_linked_role", { region, service: SPOT.service });
  return undefined;
}

/** There are no prices, so a fleet takes the first choice that can be launched. Its failures are part of its answer. */
async function createFleet(world: World, call: Call, { choices, isSpot, tags }: LaunchCall): Promise<HttpAnswer> {
  if (call.input.Type !== "instant") throw notModelled("fleets of any type but instant");
  const fleetId = `fleet-${randomUUID()}`;
  const wanted = Number(call.input["TargetCapacitySpecification.TotalTargetCapacity"]);
  const [launched, errors]: [object[], object[]] = [[], []];
  for (const choice of choices) {
    const { template, imageId, instanceType, subnetId } = choice;
    const asked = {
      lifecycle: isSpot ? "spot" : "on-demand",
      launchTemplateAndOverrides: {
        launchTemplateSpecification: { launchTemplateId: template?.id, version: template?.version.number },
        overrides: { instanceType, subnetId, imageId },
      },
    };
    while (launched.length < wanted) {
      const obstacle = await obstacleFor(world, call, choice, isSpot);
      if (obstacle) {
        errors.push({ ...asked, errorCode: obstacle.code, errorMessage: obstacle.message });
        break;
      }
      const id = await world.moto.change<string>("launch_for_fleet", {
        ...{ region: call.region, template_id: template?.id, version: template?.version.number, image_id: imageId },
        ...{ subnet_id: subnetId, instance_type: instanceType, spot: isSpot },
        tags: { ...tags, instance: { ...tags.instance, "aws:ec2:fleet-id": fleetId } },
      });
      launched.push({ ...asked, instanceType, instanceIds: { item: [id] } });
    }
  }
  return xmlAnswer({
    CreateFleetResponse: { fleetId, errorSet: { item: errors }, fleetInstanceSet: { item: launched } },
  });
}
