import { inspect } from "node:util";
import { Annotations, Token } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { minorOf } from "../../eks/versions.ts";
import { type Volume, volumeProblem } from "../../eks/volumes.ts";
import { HawserError } from "../../values/failure.ts";

export function fail(scope: IConstruct, message: string): never {
  throw new HawserError("input", `${scope.node.path}: ${message}`);
}

export function refuse(scope: IConstruct, prop: string, value: unknown, cure: string): never {
  fail(scope, `${prop} is ${inspect(value, { breakLength: Number.POSITIVE_INFINITY, depth: 1 })}. ${cure}`);
}

/** Users can silence it with `Annotations.acknowledgeWarning` and the id `hawser:<id>`. */
export function warn(scope: IConstruct, id: string, message: string): void {
  Annotations.of(scope).addWarningV2(`hawser:${id}`, message);
}

/** Runs when the whole app has been declared. */
export function atSynthesis(scope: IConstruct, check: () => void): void {
  scope.node.addValidation({
    validate: () => {
      check();
      return [];
    },
  });
}

/** Whether there is a value to check: it was given, and is not one that only CloudFormation will know. */
export function isSettled<T>(value: T | undefined): value is T {
  return value !== undefined && !Token.isUnresolved(value);
}

export function checkChoice(scope: IConstruct, prop: string, value: unknown, choices: readonly string[]): void {
  if (value === undefined || choices.some((choice) => choice === value)) return;
  refuse(scope, prop, value, `Choose one of ${choices.join(", ")}.`);
}

export function checkWhole(
  scope: IConstruct,
  prop: string,
  value: number | undefined,
  [least, most]: readonly [number, number?],
): void {
  if (!isSettled(value) || (Number.isInteger(value) && value >= least && value <= (most ?? value))) return;
  const range = most === undefined ? `of at least ${least}` : `from ${least} to ${most}`;
  refuse(scope, prop, value, `Give a whole number ${range}.`);
}

export function checkText(scope: IConstruct, prop: string, value: unknown, form: RegExp, cure: string): void {
  if (typeof value === "string" && (Token.isUnresolved(value) || form.test(value))) return;
  refuse(scope, prop, value, cure);
}

/** `prefix` is the prop that holds the figures, with its dot. */
export function checkVolume(scope: IConstruct, prefix: string, volume: Volume): void {
  if (Object.values(volume).some((figure) => Token.isUnresolved(figure))) return;
  const problem = volumeProblem(volume);
  if (problem) refuse(scope, prefix + problem.setting, volume[problem.setting], problem.cure);
}

export function checkNamespace(scope: IConstruct, namespace: unknown): void {
  const cure = "Use up to 63 lower-case letters, digits and hyphens, with a letter or digit at each end.";
  checkText(scope, "namespace", namespace, /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, cure);
}

export function checkObjectName(scope: IConstruct, prop: string, name: unknown): void {
  const form = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
  checkText(scope, prop, name, form, "Use lower-case letters, digits, hyphens and dots, as in a host name.");
}

/** Refuses each of these props that was given, so that no setting is silently ignored. */
export function checkUnused<P extends object>(
  scope: IConstruct,
  props: P,
  names: ReadonlyArray<keyof P & string>,
  reason: string,
): void {
  const given = names.filter((name) => props[name] !== undefined);
  if (given.length > 0)
    fail(scope, `${given.join(" and ")} would have no effect, since ${reason}. Remove one or the other.`);
}

export function checkedVersion(scope: IConstruct, given: string | { readonly version: string }): string {
  const version = typeof given === "object" ? given.version : given;
  if (typeof version === "string" && version === `1.${minorOf(version)}`) return version;
  return refuse(scope, "version", version, 'Give a minor version as a literal string, such as "1.36".');
}
