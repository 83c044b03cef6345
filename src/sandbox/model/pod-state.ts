import type { Credentials } from "../account/sessions.ts";
import type { Table } from "../account/view.ts";
import type { Certificate } from "../control-plane/keys.ts";

/** Why a pod's containers are not running, as the kubelet names it. */
export class Waiting extends Error {
  readonly reason:
    | "ContainerCreating"
    | "CreateContainerConfigError"
    | "InvalidImageName"
    | "ImagePullBackOff"
    | "CrashLoopBackOff";
  /** The reason of the event that goes with it. */
  readonly event: string | undefined;

  constructor(reason: Waiting["reason"], message: string, event?: string) {
    super(message);
    this.reason = reason;
    this.event = event;
  }
}

/** How a running pod answers the API server. */
export interface Serving {
  certificate(): Promise<Certificate | undefined>;
  mutate?(path: string, object: object): readonly object[] | undefined;
}

/** A pod's life on its node. */
export interface PodState {
  readonly log: string[];
  isRunning: boolean;
  waiting?: Waiting;
  restarts: number;
  retryAt: number;
  /** Its program's environment, which is fixed when the program starts. */
  env: Table<string>;
  credentials?: Credentials;
  serving?: Serving;
  /** What the API server was last told. */
  reported?: string;
  /** What its program last brought AWS in line with. */
  synced?: string;
  /** When its program may next try each piece of work. */
  readonly backOff: Map<string, number>;
}
