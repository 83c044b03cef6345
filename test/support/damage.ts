import fc from "fast-check";

/** FUZZ_RUNS and FUZZ_SEED run the tests of damaged input at length. */
export const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 40) };

const SPLINTERS = [
  ..."\"'`\\{}[]():,#*&!|>-=$%~ \t\n\r\0\uFEFF\uD800é",
  "${",
  "%{",
  "<<EOF\n",
  "/*",
  "--",
  "null",
  "__proto__",
  "1e999",
  "-1",
];

/** The text with a few stretches cut out, doubled or replaced. */
export function damagedText(text: string) {
  const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.option(fc.constantFrom("", ...SPLINTERS)));
  return fc
    .array(edit, { minLength: 1, maxLength: 4 })
    .map((edits) =>
      edits.reduce(
        (old, [at, length, put]) =>
          old.slice(0, at) + (put ?? old.slice(at, at + length).repeat(2)) + old.slice(at + length),
        text,
      ),
    );
}

const pathsIn = (value: unknown): string[][] =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((rest) => [key, ...rest])])
    : [];

/** The document, as JSON, with a few parts dropped or given another type. */
export function damagedJson(document: unknown) {
  const odd = fc.constantFrom<unknown>(
    undefined,
    null,
    true,
    0,
    -1,
    1.5,
    "",
    "constructor",
    [],
    [null],
    [[]],
    {},
    { Ref: "x" },
  );
  return fc.array(fc.tuple(fc.constantFrom(...pathsIn(document)), odd), { minLength: 1, maxLength: 6 }).map((edits) => {
    const copy = structuredClone(document);
    for (const [path, value] of edits) {
      const parent = path.slice(0, -1).reduce((inner: any, key) => inner?.[key], copy);
      if (typeof parent === "object" && parent !== null) parent[path.at(-1)!] = structuredClone(value);
    }
    return JSON.stringify(copy);
  });
}
