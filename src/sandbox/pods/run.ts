import type { Pod } from "kubernetes-types/core/v1.d.ts";
import type { Credentials } from "../account/sessions.ts";
import type { Table } from "../account/view.ts";
import type { Round } from "../daemon/round.ts";
import type { Machine } from "../machines/machine.ts";

/** Why a pod's containers are not running, as the kubelet names it. */
export class Waiting extends Error {
  readonly reason: "ContainerCreating" | "CreateContainerConfigError" | "ImagePullBackOff" | "CrashLoopBackOff";
  /** The reason of the event that goes with it. */
  readonly event: string | undefined;

  constructor(reason: Waiting["reason"], message: string, event?: string) {
    super(message);
    this.reason = reason;
    this.event = event;
  }
}

/** A pod's life on its node. */
export interface Run {
  readonly log: string[];
  isRunning: boolean;
  waiting?: Waiting;
  restarts: number;
  retryAt: number;
  /** Its program's environment, which is fixed when the program starts. */
  env: Table<string>;
  credentials?: Credentials;
  /** What the API server was last told. */
  reported?: string;
  /** When its program may next try each piece of work. */
  readonly backOff: Map<string, number>;
}

/** A pod, where it runs, in one round. */
export interface Process extends Round {
  readonly pod: Pod;
  readonly machine: Machine;
  readonly run: Run;
}

/** A stand-in for what an image does. */
export interface Program {
  readonly image: RegExp;
  /** Throws what the real one logs before it exits. */
  start?(process: Process): Promise<void>;
  /** Runs in each round, in one of the image's pods that `leads`. */
  work?(process: Process): Promise<void>;
  /** @default any pod */
  leads?(pod: Pod): boolean;
}

/** The pods of an image that are running. */
export function running(round: Round, machines: readonly Machine[], image: RegExp): Process[] {
  return round.cluster.plane.pods.all().flatMap((pod) => {
    const run = round.cluster.runs.get(pod.metadata?.uid ?? "");
    const machine = machines.find(({ nodeName, kube }) => kube && nodeName === pod.spec?.nodeName);
    const isOfImage = pod.spec?.containers.some((container) => image.test(container.image ?? ""));
    return run?.isRunning && machine && isOfImage ? [{ ...round, pod, machine, run }] : [];
  });
}

/** Whether a piece of work is due. If so, it is not due again for a while. */
export function isDue({ backOff }: Run, work: string, pauseMs = 2000): boolean {
  if (Date.now() < (backOff.get(work) ?? 0)) return false;
  backOff.set(work, Date.now() + pauseMs);
  return true;
}
