import {
  isComplete,
  isKnown,
  itemsOf,
  type Step,
  type StepObject,
  stepAlias,
  type Thing,
  type Unknown,
} from "../../facts/index.ts";
import { type CheckContext, derived } from "../context.ts";
import { gapIn } from "../rule.ts";

/** An order that matters, and whether the input keeps it. */
export interface Race {
  readonly isSafe: boolean | Unknown;
  readonly message: string;
  readonly fix: string;
}

/** The step that creates or updates a thing. */
export function stepOf(context: CheckContext, thing: Pick<Thing, "location"> | undefined): Step | undefined {
  const { steps } = context.facts;
  const location = thing?.location;
  return location && (context.find(steps, stepAlias(location)) ?? context.find(steps, location.address));
}

export function stepsOf(context: CheckContext, ...kinds: ReadonlyArray<Step["kind"]>): Step[] {
  return itemsOf(context.facts.steps).filter(({ kind }) => kinds.includes(kind));
}

/** Whether a step starts only once one of the others is finished. */
export function follows(step: Step, others: readonly Step[]): boolean | Unknown {
  if (others.some(({ id }) => step.waitsFor.items.includes(id))) return true;
  return others.length > 0 && !isComplete(step.waitsFor) && gapIn(step.waitsFor, `what ${step.id} waits for`);
}

/** Steps that last long enough for any quick call beside them to be done. */
export const slowSteps = derived((context): Step[] => stepsOf(context, "compute", "add-on", "pause"));

/** The fix for a step that does not wait for another. */
export function dependOn(step: Step, other: Step): string {
  return follows(other, [step]) === true
    ? `${other.id} waits for it. Turn that round, or move what it needs into a resource that both depend on.`
    : `Make it depend on ${other.id}.`;
}

/** The steps that are yet to make such an object. */
export function makersOf(context: CheckContext, isIt: (object: StepObject) => boolean): Step[] {
  return stepsOf(context, "kubernetes").filter(({ stage, objects }) => stage === "planned" && objects?.some(isIt));
}

export const BUILT_IN_NAMESPACE = /^(default|kube-.*)$/;

/** The namespaces that must be there before a step starts. */
export function namespacesOf({ release, objects = [] }: Step): string[] {
  if (release) return release.createsNamespace ? [] : [release.namespace];
  return [...new Set(objects.map(({ namespace }) => namespace).filter(isKnown))];
}

export function makesNamespace({ release, objects = [] }: Step, namespace: string): boolean {
  if (release) return release.createsNamespace && release.namespace === namespace;
  return objects.some(({ kind, name }) => kind === "Namespace" && name === namespace);
}
