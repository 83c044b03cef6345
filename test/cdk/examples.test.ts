import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { EXAMPLES, synthesizeExample } from "../support/cdk-examples.ts";
import { hawser } from "../support/cli.ts";

describe.each(EXAMPLES)("the example %s", (name) => {
  let app: Awaited<ReturnType<typeof synthesizeExample>>;
  let resources: Array<{ stack: string; id: string; resource: any }>;

  beforeAll(async () => {
    app = await synthesizeExample(name);
    resources = app.templates.flatMap((file) =>
      Object.entries(JSON.parse(readFileSync(file, "utf8")).Resources).map(([id, resource]) => ({
        stack: basename(file, ".template.json"),
        id,
        resource,
      })),
    );
  });

  it("draws no warning from the constructs or from the CDK's template validator", () => {
    expect(app.output).toBe("");
  });

  it("passes hawser check", async () => {
    const { stdout, exitCode } = await hawser(["check", app.folder, "--format", "json"]);
    const { findings, undecided, passed } = JSON.parse(stdout);
    expect({ exitCode, findings }).toEqual({ exitCode: 0, findings: [] });
    // The others bring things that no template shows. These lack only a region.
    if (["minimal", "three-stacks"].includes(name)) expect(undecided).toMatchObject([{ rule: "wrong-partition" }]);
    expect(passed).toBeGreaterThan(10);
  });

  // CloudFormation replaces a resource whose logical id changes. Update this file only to add lines.
  it("keeps its logical ids", async () => {
    const lines = resources.map(({ stack, id, resource }) => `${stack} ${id} ${resource.Type}\n`);
    await expect(lines.sort().join("")).toMatchFileSnapshot(`../golden/cdk/${name}.txt`);
  });

  it("repeats no reference in a DependsOn", () => {
    // A chart waits for the whole of the CDK's kubectl provider, as upstream's own do.
    const isUpstreams = ({ id, resource }) => /KubectlProvider/.test(id) || /HelmChart$/.test(resource.Type);
    const ours = resources.filter((one) => one.stack !== "Platform" && !isUpstreams(one));
    const repeated = ours.flatMap(({ id, resource }) =>
      (resource.DependsOn ?? [])
        .filter((other) => JSON.stringify(resource.Properties).includes(`"${other}"`))
        .map((other) => `${id} ${other}`),
    );
    expect(repeated).toEqual([]);
  });
});
