import type { EKSClient } from "@aws-sdk/client-eks";
import type { ClientSettings } from "../lambda.ts";
import type { Outcome, ResourceEvent } from "../protocol.ts";
import type { OwnStack } from "../stacks.ts";

export interface AccountRequest<Properties> {
  readonly type: ResourceEvent["RequestType"];
  readonly properties: Properties;
  /** Only on Update. */
  readonly old?: Properties;
  readonly settings: ClientSettings;
  readonly eks: EKSClient;
  readonly stack: OwnStack;
  readonly signal: AbortSignal;
}

/** Resolves to the resource's attributes. It may be repeated. */
export type Serve<Properties> = (request: AccountRequest<Properties>) => Promise<Outcome["data"]>;
