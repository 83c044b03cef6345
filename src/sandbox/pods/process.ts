import type { Pod } from "kubernetes-types/core/v1.d.ts";
import type { Machine } from "../model/machine.ts";
import type { PodState } from "../model/pod-state.ts";
import type { Round } from "../model/round.ts";

/** A pod, where it runs, in one round. */
export interface Process extends Round {
  readonly pod: Pod;
  readonly machine: Machine;
  readonly state: PodState;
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
    const state = round.cluster.podStates.get(pod.metadata?.uid ?? "");
    const machine = machines.find(({ nodeName, kube }) => kube && nodeName === pod.spec?.nodeName);
    const isOfImage = pod.spec?.containers.some((container) => image.test(container.image ?? ""));
    return state?.isRunning && machine && isOfImage ? [{ ...round, pod, machine, state }] : [];
  });
}

/** Whether a piece of work is due. If so, it is not due again for a while. */
export function isDue({ backOff }: PodState, work: string, pauseMs = 2000): boolean {
  if (Date.now() < (backOff.get(work) ?? 0)) return false;
  backOff.set(work, Date.now() + pauseMs);
  return true;
}
