import { expect, test } from "vitest";
import { parse } from "yaml";
import { thingsIn } from "../../support/account.ts";
import { hawser } from "../../support/cli.ts";
import { exampleText } from "../../support/examples.ts";
import { readyNodes } from "../../support/sandbox.ts";
import { box, emptyAfterwards } from "./box.ts";

box.write("self-managed.yaml", exampleText("self-managed"));
box.write("bare.yaml", exampleText("minimal").replace("us-west-2", "eu-west-3"));

/** Applies an example, and destroys it after the test's own assertions. */
async function live(name: string, region: string, assertions: (output: string, kube) => Promise<void>) {
  const spec = `${name}.yaml`;
  await assertions(await box.apply(spec), await box.kubeOf(spec));
  await box.expectNoChanges(spec);
  await box.succeed("doctor", spec);
  expect(await thingsIn(box, region)).not.toEqual([]);
  await box.succeed("destroy", spec, "--yes");
  expect(await thingsIn(box, region)).toEqual([]);
}

export function firstApplies() {
  test("self-managed, for which only Hawser makes aws-auth", () =>
    live("self-managed", "eu-west-1", async (_, kube) => {
      expect(await readyNodes(kube, "-l", "hawser/node-group=workers")).toHaveLength(2);
      const { data } = await kube.get("configmap", "aws-auth", "-n", "kube-system");
      expect(parse(data.mapRoles).map(({ rolearn }) => rolearn)).toContain(
        "arn:aws:iam::123456789012:role/platform-admin",
      );
      expect(parse(data.mapUsers)).toMatchObject([{ username: "release-bot", groups: ["deployers"] }]);
      expect(parse(data.mapAccounts)).toEqual(["012345678901"]);
    }));
}

export function bareRoot() {
  emptyAfterwards("eu-west-3");
  test("of minimal gives Ready nodes and CoreDNS with no Hawser", async () => {
    expect((await hawser(["build", "bare.yaml", "--out", "built"], { cwd: box.directory })).exitCode).toBe(0);
    await box.run(box.sandbox.engine, ["-chdir=built/terraform", "init"]);
    await box.run(box.sandbox.engine, ["-chdir=built/terraform", "apply", "-auto-approve"]);
    const kube = await box.kubeOf("bare.yaml");
    expect(await readyNodes(kube)).toHaveLength(2);
    expect((await kube.get("deployment", "coredns", "-n", "kube-system")).status.readyReplicas).toBe(2);
    const nodes = await box.run(box.sandbox.kubectl, ["--kubeconfig", "bare.yaml.kubeconfig", "get", "nodes"], {
      // The printed kubeconfig is all that kubectl needs.
      env: { KUBECACHEDIR: "cache" },
    });
    expect(String(nodes.stdout).match(/ Ready /g)).toHaveLength(2);
  });
}
