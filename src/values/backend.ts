import type { JsonObject } from "./json.ts";

export interface Backend {
  readonly type: string;
  /** The arguments that may stand in a file. */
  readonly settings: JsonObject;
  /** The others, which the engine is given as it starts. A typed secret is masked here, so all of this is safe to write. */
  readonly withheld?: JsonObject;
  /** Whether it is the bucket that Hawser makes. */
  readonly isManaged?: true;
}
