import { type Aws, openAws } from "../clients/aws/session.ts";
import { formatPlace } from "../spec/faults.ts";
import { HawserError } from "../values/failure.ts";
import type { Project } from "./project.ts";

/** Opens the spec's region with the caller's credentials, and refuses those of an account that the spec does not name. */
export async function connectAccount({ spec, locate, env }: Project, profile: string | undefined): Promise<Aws> {
  const aws = await openAws({ region: spec.region, profile, env });
  const { account, arn } = await aws.caller();
  if (spec.account === undefined || spec.account === account) return aws;
  const fault = `This spec is for the account ${spec.account}, but the credentials are those of ${arn}.`;
  throw new HawserError(
    "operation",
    `${formatPlace(locate(["account"]))}: ${fault} Choose others, with --profile or AWS_PROFILE.`,
  );
}
