import { OPERATORS } from "./operators.ts";
import { matches } from "./pattern.ts";
import { type Condition, listOf } from "./policy.ts";
import type { KeyState } from "./request.ts";
import { agreed, every, not, some, type Truth } from "./truth.ts";
import type { Scope } from "./variables.ts";

export interface ConditionTest {
  readonly operator: string;
  readonly key: string;
  readonly truth: Truth;
}

const OPERATOR_NAME = /^(?:(ForAllValues|ForAnyValue):)?(\w+?)(IfExists)?$/;

/** Tests each key of a condition. The condition holds when all of them do. */
export function testCondition(condition: Condition, scope: Scope): ConditionTest[] {
  return Object.entries(condition).flatMap(([operator, keys]) =>
    Object.entries(keys).map(([key, values]) => {
      const wanted = listOf(values).map(String);
      return { operator, key, truth: agreed(scope.keys(key).map((state) => testKey(operator, wanted, state, scope))) };
    }),
  );
}

function testKey(name: string, wanted: readonly string[], actual: KeyState, scope: Scope): Truth {
  if (actual === "unknown") return "maybe";
  const [, quantifier, base = "", ifExists] = OPERATOR_NAME.exec(name) ?? [];
  if (base === "Null") return some(wanted, (value) => matches(value.toLowerCase(), String(actual.length === 0)));
  const operator = OPERATORS.get(base);
  // A hidden operator, or one newer than this table.
  if (!operator) return "maybe";
  if (actual.length === 0 && ifExists) return "yes";

  const holdsFor = (value: string): Truth => {
    const found = some(wanted, (candidate) => operator.compare(candidate, value, scope));
    return operator.negated ? not(found) : found;
  };
  // Over no values, "every" holds and "some" does not, which is also AWS's rule for an absent key.
  const needsEvery = quantifier ? quantifier === "ForAllValues" : operator.negated;
  return needsEvery ? every(actual, holdsFor) : some(actual, holdsFor);
}
