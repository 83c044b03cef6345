// CloudFormation's protocol for custom resources.
import { setTimeout as sleep } from "node:timers/promises";
import { createTransport } from "../../clients/http/transport.ts";
import type { Environment } from "../../values/environment.ts";

export interface ResourceEvent<Properties = unknown> {
  readonly RequestType: "Create" | "Update" | "Delete";
  /** A presigned address in S3. Whoever knows it can answer for the resource, so it is never logged. */
  readonly ResponseURL: string;
  readonly StackId: string;
  readonly RequestId: string;
  readonly LogicalResourceId: string;
  /** Absent on Create. */
  readonly PhysicalResourceId?: string;
  readonly ResourceType: string;
  readonly ResourceProperties: Properties;
  /** Only on Update. */
  readonly OldResourceProperties?: Properties;
}

export interface Outcome {
  /** If an update changes it, CloudFormation goes on to delete the old one. */
  readonly physicalId: string;
  readonly failure?: string;
  /** What the template can read with `Fn::GetAtt`. */
  readonly data?: Readonly<Record<string, unknown>>;
}

/** The id after a creation that changed nothing. Its rollback has nothing to undo, and so cannot fail. */
export const NEVER_CREATED = "never-created";

/** Held back for the answer, without which the stack would wait. */
export const SECONDS_TO_ANSWER = 30;

/** The whole answer may have 4,096 bytes, and a character up to six in JSON. */
const LONGEST_REASON = 500;
const ATTEMPTS = 5;

export async function respond(
  event: ResourceEvent,
  { physicalId, failure, data }: Outcome,
  env: Environment,
): Promise<void> {
  const { StackId, RequestId, LogicalResourceId } = event;
  const body = JSON.stringify({
    Status: failure === undefined ? "SUCCESS" : "FAILED",
    Reason: failure?.slice(0, LONGEST_REASON),
    PhysicalResourceId: physicalId,
    Data: data,
    StackId,
    RequestId,
    LogicalResourceId,
  });
  const send = createTransport({ env, connectTimeout: 5_000, answerTimeout: 10_000 });
  for (let attempt = 1; ; attempt++) {
    // The address was signed for a request with no content type.
    const { status } = await send({ url: new URL(event.ResponseURL), method: "PUT", headers: {}, body });
    if (status < 300) return;
    if (status < 500 || attempt === ATTEMPTS) throw new Error(`S3 refused the answer to CloudFormation (${status}).`);
    await sleep(200 * 2 ** attempt);
  }
}
