import { describe, expect, test } from "vitest";
import { design } from "../../src/design/design.ts";
import { declaredIn } from "../../src/render/declared.ts";
import { renderManifests } from "../../src/render/manifests.ts";
import { renderRoot } from "../../src/render/root.ts";
import { EXAMPLE_NAMES, exampleSpec } from "../support/examples.ts";

// `npx vitest run test/render --update` rewrites the expected files. Their diff is the review.

const joined = (files: ReadonlyMap<string, string>) =>
  [...files].map(([name, content]) => `######## ${name}\n${content}`).join("\n");

const LOCK = {
  kubernetes: "1.36",
  zones: ["us-west-2a", "us-west-2b", "us-west-2c"],
  images: {
    "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/recommended/image_id": {
      release: "1.36.1-20261201",
    },
  },
  addons: { coredns: { version: "v1.13.0-eksbuild.1", choice: "default", kubernetes: "1.36" } },
} as const;

describe.each(EXAMPLE_NAMES)("%s", (name) => {
  const designed = design(exampleSpec(name));

  test("renders the expected root", async () => {
    await expect(joined(renderRoot(designed))).toMatchFileSnapshot(`../golden/${name}.tf.txt`);
  });

  test("renders the expected manifests", async () => {
    await expect(joined(renderManifests(designed))).toMatchFileSnapshot(`../golden/${name}.yaml.txt`);
  });
});

test("a lock takes the place of lookups, and changes no address", async () => {
  const locked = design(exampleSpec("minimal"), structuredClone(LOCK) as any);
  await expect(joined(renderRoot(locked))).toMatchFileSnapshot("../golden/minimal-locked.tf.txt");
  expect([...declaredIn(locked).keys()]).toEqual([...declaredIn(design(exampleSpec("minimal"))).keys()]);
});
