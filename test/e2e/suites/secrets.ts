import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, hawser } from "../../support/cli.ts";
import { box, emptyAfterwards } from "./box.ts";

const REGION = "eu-south-1";

const ENV = {
  PROXY_URL: "http://ann:s3cret-proxy@proxy.corp.example:8080",
  STATE_BUCKET: "s3cret-bucket",
  OWNER: 's3cret "owner"',
};

box.write("secrets.json", {
  name: "secrets",
  region: REGION,
  state: { s3: { bucket: { $env: "STATE_BUCKET" }, key: "secrets.tfstate" } },
  network: { zones: 2, proxy: { url: { $env: "PROXY_URL" } } },
  nodes: { web: { size: 1, image: "bottlerocket", bottlerocket: { motd: { $env: "OWNER" } } } },
  addons: { coredns: { config: { podAnnotations: { owner: { $env: "OWNER" } } } } },
});

/** The state is in the bucket, so no file of the spec's has a reason to hold a secret. */
function filesWithSecrets() {
  const home = join(box.directory, ".hawser", "sandbox");
  const files = readdirSync(join(home, "specs", "secrets"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes("providers"))
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files).toContainEqual(expect.stringContaining("web.tftpl"));
  // A plan file is compressed, so its name must do.
  const holdsSecret = (file: string) => file.endsWith(".tfplan") || readFileSync(file, "utf8").includes("s3cret");
  return [...files, join(home, "hawser.lock.json")].filter(holdsSecret);
}

export function secrets() {
  emptyAfterwards(REGION);
  test.sequential("reach nodes, add-ons and the cluster, and are in no file or output", async () => {
    const env = { ...ENV, HAWSER_DEBUG: "1" };
    const { all, exitCode } = await hawser(["apply", "secrets.json", "--yes", "--sandbox"], {
      cwd: box.directory,
      env,
    });
    expect(exitCode, all).toBe(0);
    expect(all).not.toContain("s3cret");
    expect(filesWithSecrets()).toEqual([]);

    const { ec2, eks } = box.aws(REGION);
    const { addon } = await eks.describeAddon({ clusterName: "secrets", addonName: "coredns" });
    expect(JSON.parse(addon!.configurationValues!).podAnnotations).toEqual({ owner: ENV.OWNER });
    const { nodegroups } = await eks.listNodegroups({ clusterName: "secrets" });
    const { nodegroup } = await eks.describeNodegroup({ clusterName: "secrets", nodegroupName: nodegroups![0] });
    const versions = await ec2.describeLaunchTemplateVersions({ LaunchTemplateId: nodegroup!.launchTemplate!.id });
    const userData = Buffer.from(
      versions.LaunchTemplateVersions![0]!.LaunchTemplateData!.UserData!,
      "base64",
    ).toString();
    expect(userData).toContain(`https-proxy = "${ENV.PROXY_URL}"`);
    expect(userData).toContain(`motd = ${JSON.stringify(ENV.OWNER)}`);
  });

  test.sequential("a program plans a new password without seeing either, and keeps its own account", async () => {
    const program = `import { check, plan } from "${pathToFileURL(join(CLI, "..", "index.js"))}";
      const before = JSON.stringify(process.env);
      const onEvent = (event) => console.error(JSON.stringify(event));
      const { changes } = await plan("secrets.json", { sandbox: true, onEvent });
      const next = await check("secrets.json", { live: true }).catch((error) => error.message);
      console.log(JSON.stringify({ changes, next, isSame: before === JSON.stringify(process.env) }));`;
    // Its own account is a profile that does not exist, so a call that is not for the sandbox fails.
    const own = { AWS_ENDPOINT_URL: box.sandbox.endpoint, AWS_EC2_METADATA_DISABLED: "true", AWS_PROFILE: "none" };
    const { stdout, all } = await execa(process.execPath, ["--input-type=module", "--eval", program], {
      cwd: box.directory,
      env: { ...ENV, ...own, AWS_ACCESS_KEY_ID: undefined, PROXY_URL: ENV.PROXY_URL.replace("-proxy", "-new") },
      all: true,
    });
    const { changes, next, isSame } = JSON.parse(stdout);
    expect(changes.map(({ subject }) => subject)).toEqual(
      expect.arrayContaining(["aws_launch_template.web", "ConfigMap kube-system/hawser-proxy"]),
    );
    expect(all).not.toContain("s3cret");
    expect([next, isSame]).toEqual([expect.stringContaining('profile "none" does not exist'), true]);
    expect(filesWithSecrets()).toEqual([]);
  });
}
