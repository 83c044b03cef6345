/** A test's outcome when some of its inputs may be unknown. */
export type Truth = "yes" | "no" | "maybe";

export function truthOf(value: boolean): Truth {
  return value ? "yes" : "no";
}

export function not(truth: Truth): Truth {
  return truth === "maybe" ? truth : truthOf(truth === "no");
}

export function some<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  let result: Truth = "no";
  for (const item of items) {
    const truth = test(item);
    if (truth === "yes") return truth;
    if (truth === "maybe") result = truth;
  }
  return result;
}

export function every<T>(items: readonly T[], test: (item: T) => Truth): Truth {
  return not(some(items, (item) => not(test(item))));
}

/** The outcome when one of several cases holds, and nobody knows which. */
export function agreed(cases: readonly Truth[]): Truth {
  const [first = "maybe"] = cases;
  return cases.every((truth) => truth === first) ? first : "maybe";
}
