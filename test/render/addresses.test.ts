import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { design } from "../../src/design/design.ts";
import { EXAMPLE_NAMES, exampleSpec } from "../support/examples.ts";
import { identitiesOf } from "../support/resource-identities.ts";

// Users' states hold these addresses, and AWS these names. A line that goes missing here replaces someone's resource,
// so this list is no snapshot: no switch rewrites it. Lines may be added; a renamed address needs a `moved` block.
const released = JSON.parse(readFileSync(new URL("../golden/addresses.json", import.meta.url), "utf8"));

test.each(EXAMPLE_NAMES)("%s keeps every resource's address and name", (name) => {
  expect(identitiesOf(design(exampleSpec(name)))).toEqual(released[name]);
});
