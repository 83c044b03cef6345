// What the functions ask of CloudFormation about their own stack.
import {
  CloudFormationClient,
  DescribeStackResourceCommand,
  DescribeStacksCommand,
  SignalResourceCommand,
} from "@aws-sdk/client-cloudformation";
import { errorCode } from "../../clients/aws/errors.ts";
import type { ClientSettings } from "./lambda.ts";

export class OwnStack {
  readonly #client: CloudFormationClient;
  readonly #id: string;

  constructor(settings: ClientSettings, id: string) {
    this.#client = new CloudFormationClient(settings);
    this.#id = id;
  }

  /** Such as `UPDATE_IN_PROGRESS`. */
  async status(): Promise<string | undefined> {
    const answer = await unlessRefused(this.#client.send(new DescribeStacksCommand({ StackName: this.#id })));
    return answer?.Stacks?.[0]?.StackStatus;
  }

  /** Undefined unless the stack has made this resource, and still has it. */
  async physicalIdOf(LogicalResourceId: string): Promise<string | undefined> {
    const describe = new DescribeStackResourceCommand({ StackName: this.#id, LogicalResourceId });
    const detail = (await unlessRefused(this.#client.send(describe)))?.StackResourceDetail;
    return /^DELETE_|^CREATE_FAILED$/.test(detail?.ResourceStatus ?? "") ? undefined : detail?.PhysicalResourceId;
  }

  /** False if the resource waits for no signal. */
  async signal(LogicalResourceId: string, UniqueId: string, Status: "SUCCESS" | "FAILURE"): Promise<boolean> {
    const signal = new SignalResourceCommand({ StackName: this.#id, LogicalResourceId, UniqueId, Status });
    return (await unlessRefused(this.#client.send(signal))) !== undefined;
  }
}

/** CloudFormation and Auto Scaling have this one error for a thing that is not there, or not in the state for a call. */
export function unlessRefused<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => (errorCode(error) === "ValidationError" ? undefined : Promise.reject(error)));
}
