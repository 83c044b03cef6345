// Applies a small cluster, binds a claim of each kind, runs doctor, and destroys it all.
// Usage: npm run smoke -- --account 123456789012 --region us-west-2     (real AWS: about 40 minutes, and it costs money)
//        npm run smoke -- --sandbox
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { stringify } from "yaml";
import { installPrograms } from "../src/sandbox/index.ts";
import { CLI, folderWith } from "../test/support/cli.ts";

const { values } = parseArgs({
  options: {
    sandbox: { type: "boolean" },
    account: { type: "string" },
    region: { type: "string", default: "us-west-2" },
  },
});
if (Boolean(values.sandbox) === Boolean(values.account)) {
  console.error("Give either --sandbox, or --account with the id of the AWS account that may be billed for this.");
  process.exit(2);
}

const spec = {
  name: `smoke-${randomBytes(3).toString("hex")}`,
  region: values.region,
  account: values.account,
  network: { zones: 2 },
  nodes: {
    managed: { instanceTypes: ["t3.medium"], size: 1 },
    own: { type: "self-managed", instanceTypes: ["t3.medium"], size: 1 },
  },
  storage: { efs: { type: "efs" }, ebs: { type: "ebs" } },
};

const claims = Object.keys(spec.storage).map((name) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: { storageClassName: name, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
}));
const pod = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "smoke" },
  spec: {
    volumes: claims.map(({ metadata: { name } }) => ({ name, persistentVolumeClaim: { claimName: name } })),
    containers: [
      {
        name: "pause",
        image: "registry.k8s.io/pause:3.10",
        volumeMounts: claims.map(({ metadata: { name } }) => ({ name, mountPath: `/${name}` })),
      },
    ],
  },
};

const cwd = folderWith({ "hawser.yaml": stringify(spec) });
const target = values.sandbox ? ["--sandbox"] : [];
const hawser = (...args: string[]) =>
  execa(process.execPath, [CLI, ...args, ...target], { cwd, stdout: ["pipe", "inherit"], stderr: "inherit" });

async function bindClaims() {
  const kubeconfig = join(cwd, "kubeconfig");
  writeFileSync(kubeconfig, (await execa(process.execPath, [CLI, "kubeconfig", "--print", ...target], { cwd })).stdout);
  const program = values.sandbox ? join((await installPrograms()).bin, "kubectl") : "kubectl";
  const kubectl = execa({ env: { KUBECONFIG: kubeconfig }, stdout: "inherit", stderr: "inherit" });
  await kubectl(program, ["apply", "-f", "-"], {
    input: JSON.stringify({ apiVersion: "v1", kind: "List", items: [...claims, pod] }),
  });
  await kubectl(program, ["wait", "--for=condition=Ready", "--timeout=10m", "pod/smoke"]);
}

console.log(`The spec and its state are in ${cwd}. If this is cut short, run \`hawser destroy --delete-data\` there.`);
try {
  await hawser("apply", "--yes");
  await bindClaims();
  await hawser("doctor");
} finally {
  await hawser("destroy", "--yes", "--delete-data").finally(
    () => values.sandbox && execa(process.execPath, [CLI, "sandbox", "down"], { cwd }),
  );
}
console.log("The smoke test passed.");
