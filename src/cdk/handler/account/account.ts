import { EKSClient } from "@aws-sdk/client-eks";
import { explained, isAccessDenied } from "../../../clients/aws/errors.ts";
import { ACCOUNT_RESOURCE_PREFIX, type AccountResources } from "../../../values/custom-resource.ts";
import { messageOf } from "../../../values/failure.ts";
import { clientSettings, deadlineOf, type LambdaContext, log, patiently } from "../lambda.ts";
import { NEVER_CREATED, type Outcome, type ResourceEvent, respond, SECONDS_TO_ANSWER } from "../protocol.ts";
import { OwnStack } from "../stacks.ts";
import { addonVersion } from "./addon-version.ts";
import { keeper } from "./keeper.ts";
import { groupSize, image, spotRole, subnets } from "./lookups.ts";
import type { Serve } from "./request.ts";

const SERVERS: { readonly [Name in keyof AccountResources]: Serve<AccountResources[Name]> } = {
  AddonVersion: addonVersion,
  GroupSize: groupSize,
  Image: image,
  Keeper: keeper,
  SpotRole: spotRole,
  Subnets: subnets,
};

/** The id of each resource that was created. It never changes, so no update is followed by a deletion. */
const CREATED = "hawser";

/** Serves the resources that need only AWS's own APIs. */
export async function account(event: ResourceEvent, context: LambdaContext): Promise<void> {
  log(`${event.RequestType} ${event.LogicalResourceId}`);
  const outcome = await serve(event, deadlineOf(context, SECONDS_TO_ANSWER)).catch(
    (error: unknown): Outcome => ({
      physicalId: event.PhysicalResourceId ?? NEVER_CREATED,
      failure: messageOf(explained(error)),
    }),
  );
  log(outcome.failure ?? JSON.stringify(outcome.data ?? {}));
  await respond(event, outcome, process.env);
}

async function serve(event: ResourceEvent, signal: AbortSignal): Promise<Outcome> {
  const { RequestType: type, PhysicalResourceId: physicalId = CREATED } = event;
  const name = event.ResourceType.slice(ACCOUNT_RESOURCE_PREFIX.length) as keyof AccountResources;
  // The others only answer a question.
  if (type === "Delete" && (name !== "Keeper" || physicalId !== CREATED)) return { physicalId };
  const settings = await clientSettings(process.env);
  const request = {
    type,
    properties: event.ResourceProperties,
    old: event.OldResourceProperties,
    settings,
    eks: new EKSClient(settings),
    stack: new OwnStack(settings, event.StackId),
    signal,
  };
  return {
    physicalId,
    data: await patiently(() => (SERVERS[name] as Serve<unknown>)(request), isAccessDenied, signal),
  };
}
