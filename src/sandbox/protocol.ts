/** What a sandbox's daemon and the commands that use it agree on. */

export const ACCOUNT = "123456789012";

/** Whoever runs the commands: a session of this role, which is an administrator of the account. */
export const OPERATOR = { role: "sandbox-operator", accessKeyId: "AKIASANDBOXOPERATOR0", secret: "sandbox" } as const;

/** No bucket can have this name, so it takes no path away from S3. */
export const CONTROL_PATH = "/_sandbox/";

/** The content of `daemon.json`. */
export interface DaemonRecord {
  readonly pid: number;
  readonly endpoint: string;
  /** The bearer token for control calls. */
  readonly secret: string;
  readonly habits?: HabitSettings;
}

/** Gives a sandbox AWS's delays, rate limits, pages and shortages. */
export interface HabitSettings {
  readonly seed: number;
  /** How many times faster than AWS it is. */
  readonly scale: number;
}

/** The name under which a daemon's process shows. */
export function daemonTitle(secret: string): string {
  return `hawser-sandbox ${secret.slice(0, 8)}`;
}

export interface ClusterSummary {
  readonly name: string;
  readonly region: string;
  readonly status: string;
  readonly version: string;
  /** Each instance that is not a Ready node, with what its console would show. */
  readonly troubles: readonly string[];
  /** The workloads whose pods are Ready though nothing stands in for their programs. */
  readonly unmodelled: readonly string[];
}

/** Something that a spec names and does not make. `id` is its id, ARN, name or URL. */
export type StandIn = { readonly id: string } & (
  | { readonly kind: "vpc" /** @default 10.0.0.0/16 */; readonly cidr?: string; readonly ipv6?: boolean }
  | {
      readonly kind: "subnet";
      readonly public?: boolean;
      /** Whether it has a route to the internet. @default true, unless it is private and the list holds a proxy */
      readonly wayOut?: boolean;
      /** @default the region's zones in turn */
      readonly zone?: string;
      /** Whether it has both families. */
      readonly ipv6?: boolean;
    }
  | {
      /** A transit or VPN gateway. */
      readonly kind: "gateway";
      /** The ranges that the list's VPC sends to it. With none, it is attached to no VPC. */
      readonly routes?: readonly string[];
    }
  | {
      readonly kind: "image";
      readonly family?: "al2023" | "bottlerocket" | "windows";
      readonly arch?: "x86_64" | "arm64";
    }
  | {
      readonly kind: "role" /** @default person */;
      readonly use?: "cluster" | "node" | "fargate" | "hybrid" | "capability" | "workload" | "person";
    }
  | {
      readonly kind: "secret" | "parameter" /** The keys of the JSON object that it holds. */;
      readonly keys?: readonly string[];
    }
  | { readonly kind: "hosted-zone" }
  | { readonly kind: "instance-profile" /** Its role's name or ARN. @default its own name */; readonly role?: string }
  | {
      readonly kind: "security-group" | "key-pair" | "kms-key" | "user" | "policy" | "bucket" | "file-system" | "proxy";
    }
);

export interface WantedStandIns {
  readonly region: string;
  readonly things: readonly StandIn[];
}

/** Bad weather for tests and rehearsals. Each call replaces the conditions before it. */
export interface Conditions {
  /** Throttles every nth call. */
  readonly throttleEvery?: number;
  /** Answers every nth call with a 500. Neither fault meets one call more than three times in a row. */
  readonly failEvery?: number;
  /** Error codes to answer with, by `service:Action` or `*`. */
  readonly refuse?: Readonly<Record<string, string>>;
  /** This machine is outside the VPC, so that a private endpoint does not answer it. */
  readonly outside?: boolean;
  /** How long EKS waits for nodes and pods, where the real one takes 15 minutes. @default 120000, or 15 minutes to scale if that is longer */
  readonly patienceMs?: number;
}

/** What befalls one region, so that clusters elsewhere go on undisturbed. Each call replaces that region's conditions. */
export interface RegionConditions {
  /** AWS has published a newer release of every image. */
  readonly newerImages?: boolean;
  /** Each new Auto Scaling group's first launch finds no capacity. */
  readonly scarceCapacity?: boolean;
  /** A cluster is ACTIVE before its endpoint works, which drops this many connections first. */
  readonly droppedConnections?: number;
}
