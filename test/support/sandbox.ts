import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EFS } from "@aws-sdk/client-efs";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { SSM } from "@aws-sdk/client-ssm";
import { STS } from "@aws-sdk/client-sts";
import { execa } from "execa";
import { afterAll, beforeAll, expect, vi } from "vitest";
import { parse } from "yaml";
import { type Sandbox, sandboxStatus, startSandbox, stopSandbox } from "../../src/sandbox/index.ts";
import { OPERATOR } from "../../src/sandbox/protocol.ts";
import { folderWith, hawser } from "./cli.ts";
import { LONGEST_WAIT, takeTurn } from "./turns.ts";

/** Less than a test may take, so that a command that hangs fails its test with all that it printed. */
const COMMAND_TIMEOUT = 540_000;

/** Retries the assertions until they hold, for what a cluster does in its own time. */
export function eventually<T>(assertions: () => T | Promise<T>, timeout = 60_000) {
  return vi.waitFor(assertions, { timeout, interval: 300 });
}

/**
 * Use this in place of `rejects` inside `eventually`. Vitest charges a pending `rejects` to whichever test started last,
 * so one that is only being retried could fail a test beside it.
 */
export function failureOf(call: Promise<unknown>) {
  return call.then(() => WORKED, String);
}

export const WORKED = "It worked.";

function kubeTools(start: (args: string[], options?: object) => Promise<{ stdout: unknown }>) {
  const kubectl = async (...args: string[]) => String((await start(args)).stdout);
  return {
    kubectl,
    /** `kubectl get`, parsed. */
    get: async (...args: string[]) => JSON.parse(await kubectl("get", ...args, "-o", "json")),
    create: (...items: object[]) =>
      start(["apply", "-f", "-"], { input: JSON.stringify({ apiVersion: "v1", kind: "List", items }) }),
  };
}

export type KubeTools = ReturnType<typeof kubeTools>;

/** A sandbox in a new folder that holds the given files. It lives as long as the calling file or suite. */
export function useSandbox(files: Record<string, string> = {}, awaitTurn = takeTurn) {
  const directory = folderWith(files);
  let sandbox: Sandbox;
  let endTurn: () => Promise<void>;
  beforeAll(async () => {
    endTurn = await awaitTurn();
    sandbox = await startSandbox({ directory });
  }, LONGEST_WAIT);
  afterAll(async () => {
    await stopSandbox(directory).finally(endTurn);
    rmSync(directory, { recursive: true, force: true });
  });

  const run = (program: string, args: string[], options = {}) =>
    execa(program, args, {
      cwd: directory,
      env: { ...sandbox.env, KUBECACHEDIR: join(directory, ".kube") },
      all: true,
      ...options,
    });
  const command = (...args: string[]) => hawser([...args, "--sandbox"], { cwd: directory, timeout: COMMAND_TIMEOUT });
  const succeed = async (...args: string[]) => {
    const result = await command(...args);
    expect(result.exitCode, result.all).toBe(0);
    return result.all;
  };

  return {
    directory,
    get sandbox() {
      return sandbox;
    },
    /** Runs a program with the sandbox's environment. */
    run,
    /** Runs Hawser with `--sandbox`, whatever its exit code. */
    hawser: command,
    /** The same, expecting success. Returns all that it printed. */
    succeed,
    /** These use the context that the last `apply` or `kubeconfig` chose. */
    ...kubeTools((args, options) => run(sandbox.kubectl, args, options)),
    /** The same tools for one of several clusters, with the kubeconfig that Hawser prints for its spec. */
    kubeOf: async (spec: string) => {
      const { stdout } = await command("kubeconfig", spec, "--print");
      writeFileSync(join(directory, `${spec}.kubeconfig`), stdout);
      // Only the first call starts `hawser token`, which would otherwise take most of each test's time.
      const { command: program, args, env } = parse(stdout).users[0].user.exec;
      const login = await execa(program, args, {
        env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
      });
      const flags = ["--kubeconfig", `${spec}.kubeconfig`, "--token", JSON.parse(login.stdout).status.token];
      return kubeTools((rest, options) => run(sandbox.kubectl, [...flags, ...rest], options));
    },
    apply: (spec: string, ...flags: string[]) => succeed("apply", spec, "--yes", ...flags),
    expectNoChanges: (spec: string) => succeed("plan", spec, "--detailed-exitcode"),
    write: (name: string, content: string | object) =>
      writeFileSync(join(directory, name), typeof content === "string" ? content : JSON.stringify(content)),
    /** What the consoles of the instances that are not Ready nodes show. */
    troubles: async () => {
      const status = await sandboxStatus(directory);
      return status.state === "running" ? status.clusters.flatMap(({ troubles }) => troubles) : [];
    },
    aws: (region = "us-west-2") => {
      const credentials = { accessKeyId: OPERATOR.accessKeyId, secretAccessKey: OPERATOR.secret };
      const settings = { region, endpoint: sandbox.endpoint, credentials };
      return {
        settings,
        autoScaling: new AutoScaling(settings),
        ec2: new EC2(settings),
        efs: new EFS(settings),
        eks: new EKS(settings),
        elb: new ElasticLoadBalancing(settings),
        iam: new IAM(settings),
        kms: new KMS(settings),
        ssm: new SSM(settings),
        sts: new STS(settings),
      };
    },
  };
}

export type TestSandbox = ReturnType<typeof useSandbox>;

export async function readyNodes(kube: KubeTools, ...flags: string[]) {
  const { items } = await kube.get("nodes", ...flags);
  return items.filter((node) =>
    node.status.conditions.some(({ type, status }) => type === "Ready" && status === "True"),
  );
}
