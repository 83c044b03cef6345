import { type Facts, unreadIn } from "../facts/index.ts";
import { THINGS } from "./collections.ts";
import { type Rule, undecided, type Verdict } from "./rule.ts";

/** Stands for the checks that a rule would have made on things that could not even be listed. */
export function unlisted({ judges }: Rule, facts: Facts): Verdict[] {
  return judges.flatMap((collection) => {
    const gap = unreadIn(facts[collection]);
    return gap ? undecided({ name: THINGS[collection] }, gap) : [];
  });
}
