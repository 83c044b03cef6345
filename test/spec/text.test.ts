import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { asProgram } from "../../src/eks/user-data/script.ts";
import { renderManifests } from "../../src/render/manifests.ts";
import { designOf } from "../support/examples.ts";

test.each(["${proxy_url}", "$proxy_url", "%{ if a }", "a\\${b} 'c' \"d\""])(
  "%j is the same text once a manifest's variables are filled in",
  (text) => {
    const files = renderManifests(
      designOf({
        network: { proxy: { url: "http://ann:s3cret@proxy.example" } },
        autoscaler: { flags: { v: text } },
        access: { mode: "aws-auth", principals: [{ arn: "arn:aws:iam::123456789012:user/ann", username: text }] },
      }),
    );
    const filled = (name: string) => files.get(name)!.replace(/\$\{?\w+\}?|%\{.*\}/g, "filled");
    expect(parse(filled("proxy.yaml")).data.HTTPS_PROXY).toBe("filled");
    const [container] = parseAllDocuments(filled("autoscaler.yaml")).at(-1)!.toJS().spec.template.spec.containers;
    // Kubernetes reads `$$` in a command as one.
    expect(container.command.map((word) => word.replaceAll("$$", "$"))).toContain(`--v=${text}`);
    expect(parse(parse(filled("merge/aws-auth.yaml")).data.mapUsers)[0].username).toBe(text);
  },
);

const PYTHON = "#!/usr/bin/python3\nif a:\n  print(1)\n";

test.each([
  ["as it is", PYTHON],
  ["after blank lines", `\n \n${PYTHON}`],
  ["after a BOM", `\uFEFF${PYTHON}`],
  ["indented as a whole", `\n${PYTHON.replace(/^(?=.)/gm, "    ")}`],
  ["with CRLF", `\n${PYTHON}`.replaceAll("\n", "\r\n")],
])("a script keeps its interpreter %s", (_, script) => {
  expect(asProgram(script)).toBe(PYTHON);
});

test("a shell keeps its flags", () => {
  expect(asProgram("\n#!/bin/bash -e\nfalse\n")).toBe("#!/bin/bash -e\nfalse\n");
});

// Other bytes would roll the nodes that run these.
test.each(["echo 1\n", "\n#!/bin/bash\necho 1\n", "\n  #!/usr/bin/env bash\n  echo 1\n"])(
  "%j is only put under bash",
  (script) => {
    expect(asProgram(script)).toBe(`#!/bin/bash\n${script}`);
  },
);

test("both of a group's scripts are read so", () => {
  const [group] = designOf({ nodes: { a: { preBootstrap: `\n${PYTHON}`, postBootstrap: `\n${PYTHON}` } } }).groups;
  expect(group!.userData!.match(/#!\S+/g)).toEqual(["#!/usr/bin/python3", "#!/usr/bin/python3"]);
});
